"""Google's fixed colours, by colorId."""

FOREGROUND = "#1d1d1d"


def _numbered(colors: str) -> dict[str, str]:
    return {str(number): f"#{color}" for number, color in enumerate(colors.split(), start=1)}


EVENT_COLORS = _numbered("a4bdfc 7ae7bf dbadff ff887c fbd75b ffb878 46d6db e1e1e1 5484ed 51b749 dc2127")
CALENDAR_COLORS = _numbered(
    "ac725e d06b64 f83a22 fa573c ff7537 ffad46 42d692 16a765 7bd148 b3dc6c fbe983 fad165 "
    "92e1c0 9fe1e7 9fc6e7 4986e7 9a9cff b99aff c2c2c2 cabdbf cca6ac f691b2 cd74e6 a47ae2"
)


def nearest_calendar_color(color: str) -> str:
    def distance(color_id: str) -> int:
        pairs = zip(bytes.fromhex(color[1:]), bytes.fromhex(CALENDAR_COLORS[color_id][1:]), strict=True)
        return sum((ours - theirs) ** 2 for ours, theirs in pairs)

    return min(CALENDAR_COLORS, key=distance)


def next_calendar_color(entries: int) -> str:
    """Steps through the palette so that neighbouring entries look different."""
    return str((13 + 7 * entries) % len(CALENDAR_COLORS) + 1)
