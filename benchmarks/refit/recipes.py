"""Which features each shipped model sees, and which way each may push. Nothing here is a weight."""

from benchmarks.refit.trees import Recipe

ROLE = Recipe(
    rising="""section_url archive_url index_url front_page listing_class listing_schema entries teasers teaser_share
        link_share item_share items item_length dates articles further_pages""",
    falling="""content_class content_schema declared_article thread names_itself comment_form filed longest_line
        prose_share""",
    free="",
    trees=60,
    depth=4,
    least_leaf=20,
    shrinkage=5,
)
GUESS = Recipe(
    rising="""mentions density rarest_word every_word spread in_title in_opening in_url in_anchor key_in_title meaning
        near_words meaning_standard near_words_standard rare_mention title_meaning section_named section_contains
        section_part section_near section_examples terms_examples meaning_examples terms_examples_standard
        meaning_examples_standard model""",
    falling="missing_words section_missed section_examples_missed terms_counter_examples meaning_counter_examples",
    free="examples words_in_examples meaning_of_examples model_texts",
    trees=120,
    depth=4,
    least_leaf=60,
)
VERDICT = GUESS._replace(
    rising=f"""{GUESS.rising} guess guess_standard mean_guess label_bias neighbours linked section_yield
        terms_classifier terms_classifier_standard terms_classifier_relative terms_finds terms_finds_standard
        terms_finds_relative meaning_classifier meaning_classifier_standard meaning_classifier_relative meaning_finds
        meaning_finds_standard meaning_finds_relative terms_likeness terms_likeness_relative meaning_likeness
        meaning_likeness_relative""",
    free=f"{GUESS.free} labels best_guess",
)
# Pages that are much alike would vouch for each other through their raw likeness, so the last fit goes without it.
LAST_VERDICT = VERDICT._replace(rising=" ".join(name for name in VERDICT.rising.split() if name != "terms_likeness"))
_OF_WORDS = (
    " ".join(
        f"{text}_{name}"
        for text in ("anchor", "url", "context")
        for name in ("words", "key_word", "meaning", "nearest", "profile", "strongest", "learned")
    )
    + " own_words own_key_word own_meaning own_nearest own_strongest"
)
_OF_SECTIONS = "section_named section_contains section_part section_near section_examples section_yield"
_OF_KIND = """is_entry is_section is_next is_search is_result is_sitemap is_feed is_guess in_sitemap section_url
    archive_url index_url front_page elsewhere menu"""
CHANCE = Recipe(
    rising=f"""{_OF_WORDS} {_OF_SECTIONS} classifier sources_found sources_mean sources_best adjacent_best nearby_best
        around_best siblings_best host_yield host_lately folder_yield shape_yield shape_lately place_yield
        place_lately source_lately crawl_lately host_examples host_hits host_given""",
    falling="""section_missed section_examples_missed sources_missed adjacent_missed nearby_missed around_missed
        shape_listings place_listings host_misses about_the_site""",
    free=f"""{_OF_KIND} anchor_length context_length sources_fanout host_has_section examples wording_yield
        wording_share""",
    trees=80,
    depth=6,
    least_leaf=60,
)
WORTH = Recipe(
    rising=f"""{_OF_WORDS} {_OF_SECTIONS} host_lately host_gain shape_gain place_gain series_gain source_gain
        shape_hosts""",
    falling="page_number dry_tries dry_known about_the_site",
    free=f"""{_OF_KIND} is_llms_txt folders series_tries inlinks depth host_has_section host_finds crawl_lately
        leads_up host_given host_untitled shape_novelty place_novelty host_misses host_tries shape_tries source_tries
        host_titled shape_listings sources_best sources_mean siblings_best crawl_gain any_source_gain host_examples
        host_hits""",
    trees=80,
    depth=5,
    least_leaf=60,
    shrinkage=1,
)
OF_CRAWLS = {"guess": GUESS, "verdict": VERDICT, "chance": CHANCE, "worth": WORTH}
