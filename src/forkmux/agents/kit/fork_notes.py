"""What a fork's model is told about things that its history shows as its own."""

JOBS = (
    "The scheduled jobs, wake-ups and background tasks that were started above stay with the "
    "original conversation. Do not start them again here unless you are asked to."
)
GOAL = "Any goal stays with the original conversation. There is none here, so do not pursue it."
PLAN = "Leave {parents} alone: it is the original conversation's. Your plan file is now {own}"
OUTPUTS = "Tool output that was saved to a file above is now in {folder} under the same name."
