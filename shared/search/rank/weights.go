package rank

// How strongly a word ties a query to an operation, by where the operation has it.
const (
	strengthTarget        = 1.0  // the end of the path
	strengthTitle         = 0.9  // the summary, or else the description's first sentence
	strengthPath          = 0.7  // the rest of the path
	strengthName          = 0.6  // the operationId
	strengthGroup         = 0.5  // the tag
	strengthFirstSentence = 0.45 // the description's first sentence, beside a summary
	strengthRequired      = 0.45 // the name of a required input
	strengthInput         = 0.35 // the name of another input, or a value that one allows
	strengthDescription   = 0.28
	strengthOutput        = 0.2  // the name of a field of the response
	strengthSecondaryText = 0.15 // the description of an input, of the group or of the response
	strengthRepeat        = 0.15 // the part of its strength that each further field adds
)

// How much a word of the contract counts for a different word of the query.
const (
	weightFamily  = 0.8 // the same stem
	weightSynonym = 0.7
	weightGuess   = 0.7 // a prefix, or part of a compound
)

// How much a word of the query counts.
const (
	weightPlainVerb = 0.1  // it counts mostly through fit
	weightUpdate    = 0.35 // of "rename" or "close", for an update that lacks the word
	weightGeneric   = 0.25
	weightValue     = 0.25 // quoted, or a proper name
	weightDetail    = 0.5  // after "with", "named" and the like
	weightLater     = 0.85 // for each preposition between it and the verb's object
	weightAPIName   = 0.6  // a word of the API's name, for each operation of that API
	rarityFloor     = 0.25 // what even a word of every operation is worth
)

// How much a word counts in what an operation is, beside the end of its path and the start of its title.
const (
	shareParent     = 0.35 // "repos" in /repos/{id}/issues
	shareNamespace  = 0.7  // "admin" in /admin/users
	shareLaterTitle = 0.6  // after a preposition
	shareSubstitute = 0.7  // a title's word for the end of the path
	shareFromPath   = 0.9  // of the title, when the query accounts for the whole path
)

// What multiplies an operation's coverage of the query.
const (
	gainTitle         = 0.5 // when the query accounts for the whole title
	gainPath          = 0.7
	gainWholePath     = 0.2
	gainHead          = 0.15 // for each of title and path whose object is the query's
	gainVerb          = 0.15
	gainOwn           = 0.3 // "my", for an operation about the caller
	gainOpen          = 0.3 // "search", for a search of everything
	gainFamily        = 0.03
	penaltyOwn        = 0.05
	penaltyDeprecated = 0.4
	penaltyDepth      = 0.04
)

// How hits are chosen and fused.
const (
	minStrongCoverage = 0.3  // a match that has less of the query is weak
	minRelativeScore  = 0.12 // the part of the best score below which a hit is noise
	rankDiscount      = 1.5  // how fast a phrasing's votes fall with each rank
	weightWeakClause  = 0.1  // the factor on the votes of a phrasing with no good match
	weightLaterClause = 0.8  // the vote of a sentence's further clauses; its first has 1 plus its coverage
)

const (
	fitLoose = 0.3  // the part of a kind mismatch that is ignored when the verb only suggests a kind
	fitNoun  = 0.95 // for reading the verb as a noun
)

// fit says how well each kind of operation serves each kind of query.
var fit = [kinds][kinds]float32{
	// The columns are unknown, gets, lists, searches, creates, updates, deletes, acts.
	unknown:  {0, 1, .95, .9, .9, .85, .75, .85},
	gets:     {0, 1, .78, .7, .4, .4, .35, .45},
	lists:    {0, .72, 1, .8, .4, .35, .35, .4},
	searches: {0, .8, .9, 1, .4, .35, .35, .4},
	creates:  {0, .4, .4, .4, 1, .65, .4, .7},
	updates:  {0, .4, .35, .35, .62, 1, .45, .7},
	deletes:  {0, .4, .35, .35, .4, .55, 1, .65},
	acts:     {0, .55, .55, .55, 1, .95, .75, 1},
}
