"""A ladder to debug, and the parts of the run page as a user would name them."""

from playwright.sync_api import expect

QUESTION = "Why does bread go stale?"
RULES = "Notes/house/rules.md"

BEST_OF_THREE = """
name: Best of three
exit: answer
knobs:
  width: { name: Candidates, type: nodes, input: numerical, default: 3, min: 1, max: 9 }
slates:
  - title: Notes
    folders:
      - name: house
        tokenLimit: 20
        files: [{ name: rules.md, init: Be brief., metatags: [{ name: tags, type: "string[]" }] }]
steps:
  - id: frame
    name: Frame
    timeline: init
    checkpoint: { heading: Setup }
    fields: [{ name: Question, type: text, from: input.context }]
    systemPrompt: FRAME
  - id: draft
    name: Draft
    nodes: width
    checkpoint: { heading: Drafting, nodeHeading: Candidate }
    fields:
      - { name: Question, type: text, from: input.context }
      - { name: Rules, type: slateRead, from: { slate: Notes, folder: house, file: rules.md } }
      - { name: Number, type: nodeInfo }
    systemPrompt: DRAFT
  - id: judge
    name: Judge
    nodes: width
    checkpoint: { heading: Verifying, nodeHeading: Verdict }
    fields: [{ name: Candidate, type: ingest, from: { stepId: draft, nodeRef: current } }]
    systemPrompt: JUDGE
    if: { integerRange: [4, 5] }
  - id: polish
    name: Polish
    nodes: { from: { stepId: judge, pruned: true } }
    fields:
      - { name: Candidate, type: ingest, from: { stepId: draft, nodeRef: current } }
      - { name: Rules, type: slateRead, from: { slate: Notes, folder: house, file: rules.md } }
    systemPrompt: POLISH
  - id: answer
    name: Choose
    timeline: circle
    fields: [{ name: Option, type: multi_ingest, from: [{ stepId: polish }] }]
    systemPrompt: CHOOSE
"""


def script(provider):
    """Three drafts, of which the judge prunes the second. Rules given before these win."""
    for number, draft in enumerate(["Starch sets.", "Water leaves.", "Crumb firms."], 1):
        provider.on(["DRAFT", f"Number: {number}"], draft)
    provider.on(["JUDGE", "Water leaves."], "Score: 5")
    provider.on("JUDGE", "5")
    provider.on("CHOOSE", "It is the **starch**.")


class RunPage:
    def __init__(self, page, run=None):
        self.page = page
        self.status = page.locator("#status")
        self.notices = page.locator("#notices")
        self.meters = page.locator("#meters")
        self.timeline = page.get_by_role("tabpanel", name="Timeline")
        self.inspector = page.get_by_role("region", name="Nodes and answer")
        self.slate = page.get_by_role("region", name="Slate")
        self.debugger = page.get_by_role("region", name="Debugger")
        self.dialog = page.get_by_role("dialog")
        self.content = self.slate.get_by_role("textbox", name="Content")
        self.next_prompt = self.debugger.locator(".prompt")
        if run:
            page.goto(f"/runs/{run}")

    @property
    def run(self):
        return self.page.url.split("/runs/")[1].partition("?")[0]

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()

    def more(self, name):
        self.page.locator("summary", has_text="More").click()
        self.page.locator(".menu-items").get_by_text(name, exact=True).click()

    def tab(self, name):
        self.page.get_by_role("tab", name=name, exact=name == "Node").click()

    def node(self, name):
        """A circle on the timeline, by the start of its name: "Judge · Verdict 2: pruned"."""
        return self.timeline.get_by_role("button", name=name)

    def pane(self, name):
        return self.inspector.get_by_role("group", name=name)

    def scrub_to(self, seq):
        self.page.get_by_role("slider", name="Moment").fill(str(seq))

    def expect_status(self, text):
        expect(self.status).to_contain_text(text)

    def leave_by(self, name):
        """Press a button that opens another run."""
        run = self.run
        self.press(name)
        self.page.wait_for_url(lambda url: run not in url)


def paused_before(step, studio, provider, page, **options):
    owner = studio.user()
    script(provider)
    run = owner.start(owner.save(BEST_OF_THREE), QUESTION, breakpoints=[{"stepId": step}], **options)
    view = RunPage(page, run)
    view.expect_status("Paused before")
    return view
