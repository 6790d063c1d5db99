from markdown_it import MarkdownIt

# A model's text stays text: no raw HTML, and no image, whose address could carry the run's secrets away.
_markdown = MarkdownIt("js-default", {"html": False, "breaks": True}).disable("image")


def render_answer(text: str) -> str:
    html: str = _markdown.render(text)
    # Alignment in tables comes as a style attribute, which the Content-Security-Policy refuses.
    return html.replace(' style="text-align:', ' data-align="').replace("<a href=", '<a rel="noreferrer" href=')
