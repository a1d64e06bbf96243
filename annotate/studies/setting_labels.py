"""What each of a study's settings is called, with its help text, on pages and in the API reference."""

DESCRIBED = {
    "title": ("Title", "Volunteers see it."),
    "slug": ("Short name", "For addresses, commands and the API. Left empty, it is made from the title."),
    "description": ("What the study is", "A few sentences that greet volunteers."),
    "unit": ("Unit", "What volunteers and language models are asked to find."),
    "responses_wanted": ("Responses wanted for each passage", "Below 5, single clicks decide most peaks."),
    "stop_when_settled": (
        "Stop when settled",
        "Retire a passage early once more votes are unlikely to change its weighted consensus.",
    ),
    "responses_minimum": ("Fewest responses before a passage can settle", ""),
    "passage_length": (
        "Utterances in a passage",
        "Long dialogues are cut evenly, and more often where turns are long. Fixed once published.",
    ),
    "satellites": ("Marking satellites", "In an exchange study, with one more tap for each satellite."),
    "ask_labels": ("Ask for one label for each segment", "Needs a codebook."),
    "practice": ("Offer a practice passage", "Nobody is turned away for a poor one."),
    "real_speakers": (
        "Use real names",
        "Otherwise volunteers, LLM providers and the archive get aliases, both for the speakers and "
        "wherever a speaker's name is said.",
    ),
    "invitations_only": (
        "Admit volunteers by single-use invitation only",
        "The shared link stops working, also for those who came by it. Make invitations under Recruiting.",
    ),
    "passage_cap": ("Most passages that one volunteer is shown", "Skips count. Leave it empty for no cap."),
    "blind_experts": (
        "Experts work blind",
        "They see no votes, labels or model output on a dialogue until they have segmented it.",
    ),
    "aggregator": (
        "Aggregator",
        "How volunteers' votes become the crowd's segmentation, wherever no other rule is asked for.",
    ),
    "reference": ("Reference", "The segmentation that the others are scored against."),
    "completion_code": ("Prolific completion code", "Leave it empty if you do not use Prolific."),
    "completion_passages": ("Passages that earn the code", ""),
}
