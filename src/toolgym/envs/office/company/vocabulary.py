"""Lists the words that offices are made from. Every person and firm here is invented."""

# The fixed suites' firms have one-word names, and training firms two-part ones, so the two sets never meet.
FIXED_FIRMS = ("Arden", "Belmar", "Calder", "Dovetail", "Elmira", "Fenwick", "Garnet", "Hollis")
# Each is one word, which no other text of the company uses, so that a search for it finds only its own scene.
TOPICS = """
accessibility analytics archiving attribution backups billing branding bundles caching catalogue checkout churn
compliance dashboards discounts distribution encryption firmware forecasting fulfilment governance helpdesk hosting
insurance integrations inventory invoicing licensing localization logging loyalty marketplace migration monitoring
notifications packaging partnerships payouts permissions personalization pricing procurement prototyping referrals
refunds reliability renewals resellers retention returns roadmap rollout sandbox segmentation shipping sourcing
sponsorship storefront subscriptions sustainability taxonomy telemetry templates tooling translations warehousing
warranty webinars wholesale workflows
""".split()  # noqa: SIM905
MEETING_KINDS = ("review", "sync", "workshop", "kickoff", "planning", "check-in", "demo", "deep dive", "retro")
AGENDAS = (
    "Go through the open {topic} questions and agree who takes each.",
    "Where {topic} stands, and what is blocking it.",
    "Bring your {topic} numbers. We pick one of the three options.",
    "Walk through the {topic} draft and collect comments.",
    "Next quarter's {topic} priorities.",
    "Follow-up on last month's {topic} findings.",
    "Agree the scope for {topic}. Notes are in the team folder.",
    "{topic}: risks, owners and dates.",
)
OTHER_FIRMS = """
Alderway Bellweather Brightwell Copperline Driftwood Eastmere Fairlight Foxglove Greystone Highmoor Ironwood Kingfisher
Larkspur Millbrook Northgate Oakhollow Pinecrest Redfern Saltmarsh Stonebridge Thornfield Westbrook Whitlock Yarrow
""".split()  # noqa: SIM905
# None of these is an employee's name, so a first name never leaves it open whether an outsider is meant.
OTHER_FIRST_NAMES = """
Alex Beatriz Callum Dana Eitan Farah Gwen Hugo Ines Jamie Kai Lena Morgan Nils Odile Paolo Quinn Robin Selma Theo
Uma Vera Wendell Yara
""".split()  # noqa: SIM905
OTHER_LAST_NAMES = """
Abbott Baptiste Conway Dalton Engel Fontaine Gallo Hartley Ibarra Joshi Keller Lowry Marsh Nakamura Ortega Pryce
Quintero Rahman Sorensen Thorne Ueda Voss Winter Zeller
""".split()  # noqa: SIM905
# One of each, joined, gives a name for a project or a firm. There are 13,824.
SYLLABLES = (
    "Al Bel Bran Cor Dal El Fen Gal Har Is Jor Kel Lum Mar Nor Or Pel Quin Ros Sol Tal Ul Vel Zen".split(),  # noqa: SIM905
    "ab ad am an av ec ed em en ev id il in ir iv od ol om or ov ud ul un ur".split(),  # noqa: SIM905
    "a ant ara ax eda elle ent eon est ex ia ico ine io is ix o ola on ora os um us yx".split(),  # noqa: SIM905
)

GREETINGS = ("", "", "Hi {first},\n\n", "{first},\n\n", "Hey {first} - ", "Hello {first},\n\n")
SIGN_OFFS = ("", "\n\n{first}", "\n\nThanks,\n{first}", "\n\nBest,\n{first}", "\n\nCheers, {first}")
