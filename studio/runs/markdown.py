from markdown_it import MarkdownIt

from studio.refusals import TooLarge

MAX_CHARACTERS = 100_000

# A model's text stays text: no raw HTML, and no image, whose address could carry the run's secrets away.
# Nor link references, which repeat a long address as often as they like.
_markdown = MarkdownIt("js-default", {"html": False, "breaks": True, "maxNesting": 20}).disable(["image", "reference"])


def check_length(text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise TooLarge(f"Markdown is rendered for answers of up to {MAX_CHARACTERS:,} characters.")


def render_answer(text: str) -> str:
    check_length(text)
    html: str = _markdown.render(text)
    # Alignment in tables comes as a style attribute, which the Content-Security-Policy refuses.
    return html.replace(' style="text-align:', ' data-align="').replace("<a href=", '<a rel="noreferrer" href=')
