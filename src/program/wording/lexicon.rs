//! The English words that the rules look for, with a space between each.

pub const USER: &str = "user users customer person human them caller client";
pub const ARTICLES: &str = "the a an";
/// Words that can follow a name that stands alone, unlike the "Billing" of "the Billing address".
pub const AFTER_A_NAME: &str = "s for to about if whether what which how who where when why and then that with on in \
                                at as by via using from again now first directly instead twice please the a an its";
pub const ADVERBS: &str = "please first now finally also always just";

pub const CONDITIONS: &str = "if unless when whenever otherwise optionally except either may case needed necessary";
/// What makes a line conditional when it opens it.
pub const CONDITION_OPENERS: &str = "should provided providing assuming once only on upon for depending given where";
/// "t" is what is left of "don't" and "mustn't".
pub const NEGATIONS: &str =
    "not t cannot never no nor neither without avoid instead rather refrain forbidden prohibited banned";
pub const REPETITION: &str = "twice times again until till retry repeat each every two three poll";

/// Verbs after which "if" means "whether".
pub const ENQUIRE: &str = "ask check see determine decide verify confirm find";
pub const QUESTIONS: &str = "for what which how whether if about who where when why again";
pub const SPEAK: &str = "say tell inform greet welcome thank apologize apologise";
/// Verbs that speak only if the user is their object.
pub const PRESENT: &str = "describe present explain show report reveal display summarize summarise";
pub const ADDRESS: &str = "ask tell call consult notify";
pub const EMPLOY: &str = "use using via through run invoke query have check";
pub const FETCH: &str = "get fetch request look retrieve find load obtain pull";
pub const HOLD: &str = "have hold start join host convene";
pub const CREATE: &str = "create spawn";
pub const PREPOSITIONS: &str = "for to with from about in on at by named called and then that which who if";
pub const CONFER: &str = "check verify confirm validate";

pub const HALT: &str = "stop abort halt exit quit end finish leave terminate close break";
/// What may follow a verb that halts, if it is the procedure that halts and not some other thing.
pub const HALTED: &str =
    "here there now immediately early if when unless with without because out playbook loop looping";
pub const WHOLE_RUN: &str = "program conversation chat session run call everything";

pub const FAILURE: &str = "fail fails failed failure error errors unsuccessful timeout unavailable";
pub const SUCCESS: &str = "succeeds succeeded success successful successfully worked";
pub const GIVING_UP: &str = "stop abort abandon cancel fail skip quit end timeout out most max maximum limit never don \
                             without instead proceed continue move fall fallback later";

pub const TIME: &str = "second seconds minute minutes hour hours day days moment while bit";
/// What a `Wait for …` says if it means the outcome of the call before it.
pub const RESULTS: &str =
    "answer answers reply replies respond response responses result results outcome finish complete it";
/// What else it may say if it means the answer to the question before it.
pub const ANSWERS: &str = "input provide give enter choose choice decide decision confirm confirmation";
