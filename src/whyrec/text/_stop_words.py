"""English function words: context for the encoder, never features.

Stock lists also drop words that matter in a listing, such as "fire", "thin", "top" and "system".
"""

_GROUPS = (
    "a an the this that these those each every either neither some any all both few more most"
    " other another such same own much many no nor not only",
    "i me my mine myself we us our ours ourselves you your yours yourself yourselves he him his"
    " himself she her hers herself it its itself they them their theirs themselves",
    "what which who whom whose when where why how there here",
    "am is are was were be been being have has had having do does did doing will would shall"
    " should can cannot could may might must",
    "about above after against along among around as at before below between by down during for"
    " from in into of off on onto out over per than through to under until up upon via with"
    " within without",
    "and but or so if because while though although whether yet then also again just too very"
    " once further even ever now etc",
    "i'm i've i'll i'd we're we've we'll we'd you're you've you'll you'd he's he'll he'd she's"
    " she'll she'd it's it'll they're they've they'll they'd that's there's here's what's who's"
    " let's isn't aren't wasn't weren't hasn't haven't hadn't don't doesn't didn't won't wouldn't"
    " can't couldn't shouldn't mustn't s t",
)
STOP_WORDS = frozenset(word for group in _GROUPS for word in group.split())
