"""What the dashboard's forms call each setting, so that its messages can call it the same."""

FIELDS = {
    "token": "Admin token",
    "name": "Name",
    "arms": "Arms",
    "metric": "What counts",
    "values": "Worth of a conversion",
    "value": "Worth of a conversion",
    "shares": "Shares",
    "share": "Its share",
    "policy": "Policy",
    "horizon": "Planned units",
    "window": "Window",
    "min_duration": "Least duration",
    "floor": "Floor",
    "holdback": "Holdback",
    "arm": "New arm",
    "traffic": "Traffic",
    "sticky": "Arms stick for",
    "metrics": "Other metrics",
    "effect": "Least lift worth shipping",
    "size": "Planned size",
    "unit": "Unit",
}
LABELS = {keyword: f"“{label}”" for keyword, label in FIELDS.items()}
