"""The names of the built-in checks, and their titles. The user's own limits are checks with other names."""

WET_TEST = "wet_withstand"
CHECKS = {
    "corona": "No discharge when clean and dry",
    "drop_corona": "No corona from drops on polymers",
    "service": "No flashover in this weather",
    "solid_stress": "Field in the polymers in service",
    "ac_withstand": "AC withstand test",
    WET_TEST: "Withstand test in rain",
    "impulse_withstand": "Lightning impulse test",
    "switching_withstand": "Switching impulse test",
    "creepage": "Creepage for the pollution class",
}
# In a design, this name stands for the margin to arc inception, which is used if the case has no rating.
ARC = "arc"


def check_title(name: str) -> str:
    return "Arc inception" if name == ARC else CHECKS.get(name) or f"Field limit: {name}"
