"""The frame of the pictures that benchmarks draw for the manual."""


def svg(width: int, height: int, parts: list[str]) -> str:
    size = f'width="{width}" height="{height}"'
    tag = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="14">'
    return "\n".join([tag, f'<rect {size} fill="#fff"/>', *parts, "</svg>\n"])
