"""Adjectives that praise or fault goods and services, and that a general lexicon lacks or misreads.

The lists are model-labelled. They leave out words whose sign depends on the thing described, such
as "heavy", "thin" and "loud".
"""

_PRAISE = """
absorbent accommodating accurate adaptable adjustable affordable airtight airy articulate attentive
balanced beefy breathable catchy classy comfy compact compatible consistent convenient cordial
courteous cozy creamy crisp crispy crunchy cuddly customizable delectable dependable detailed
durable economical educational efficient effortless engaging entertaining ergonomic flavorful
flavourful flexible fluffy foolproof fragrant functional generous handy hearty helpful hygienic
immaculate immersive indestructible inexpensive informative intuitive inviting juicy knowledgeable
leakproof legible lightweight lively lush luxurious melodic moist neat nimble nourishing nutritious
organized painless plush polished polite portable practical precise prompt punchy punctual readable
reasonable refreshing relaxing reliable resilient responsive reusable robust roomy rugged satisfying
savory scrumptious seamless secure silky sleek smooth snappy snug solid soothing spacious speedy
spotless stable steady straightforward sturdier sturdiest sturdy stylish succulent supple supportive
tasty thorough tidy timely trustworthy unbeatable unbreakable usable versatile vibrant vivid
washable waterproof welcoming wholesome worthwhile yummy
""".split()

_FAULT = """
abrasive bland blurry breakable brittle broken buggy bulky burnt chintzy choppy clumsy clunky
cluttered confusing costly counterfeit cracked cramped creaky crooked crummy cumbersome damaged
defective dented dingy dodgy drab erratic faded faulty fiddly filthy finicky flawed flimsier
flimsiest flimsy fragile frayed fussy glitchy grainy greasy grimy gritty illegible impractical
inaccurate inadequate inattentive incompatible incomplete inconsistent inconvenient incorrect
inedible ineffective inefficient inferior insufficient intermittent itchy janky junky lackluster
laggy leaky lopsided lousy lukewarm lumpy mediocre messy misaligned misleading moldy mouldy muddy
muffled mushy musty noisy overcooked overpriced overrated plasticky pricey pricy rancid rattly
repetitive rickety rubbery rusty scratched scratchy shaky shoddy shrill sloppy sluggish smelly soggy
squeaky stained stale stinky subpar substandard tacky tasteless temperamental tinny unappetizing
undercooked underpowered underwhelming uneven unfriendly unhelpful unprofessional unreadable
unreliable unresponsive unsafe unsanitary unstable unusable unwieldy warped watery wobbly wonky
""".split()

OPINIONS = dict.fromkeys(_PRAISE, 1.0) | dict.fromkeys(_FAULT, -1.0)
