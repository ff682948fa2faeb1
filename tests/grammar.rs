//! Holds grammar/playbooks.pest to the parser.

use fastrand::Rng;
use pest_vm::Vm;
use playbooks::syntax::{self, Diagnostics, Form, Header, Item, Setting, Source, Target};

use crate::support::{files, read};

/// Texts are made by changing a few words of these.
const SEEDS: &[&str] = &[
    "Say Hello World!",
    "Say \"a\" to the user",
    "Tell the user : $x",
    "Ask user \"a\"",
    "Return $x + 1",
    "Fail with \"a\"",
    "Wait for 2 seconds",
    "Break",
    "Skip \"a\"",
    "Wait 5s",
    "Notify \"a\" via slack , x and y",
    "Allow 3 attempts",
    "On failure , continue",
    "On failure go back to x",
    "Run `make $x`",
    "$x += 1",
    "$x.append( 1 )",
    "$x[ 0 ] = 1",
    "$x.a[ 0 ] += 1",
    "For $x in y",
    "Loop until x",
    "Elif x",
    "Exit the program",
    "Tell Billing \"a\"",
    "Call Agent 1's Pay( $x , n = 2 )",
    "Run Greet",
    "$x : int = 1",
    "Set $x to 1",
    "If not $x in [ 1 , 2.5 ]",
    "For each $x in y",
    "Repeat until x",
    "Otherwise , if x",
    "{ \"a\" : - $x .b [ 0 ] } == f\"a\" or len( x ) // 2 >= 1 and None",
];
const STRAYS: &[&str] =
    &["007", "3rd", "1-2", "'", "\"", "\\", "$", "é", "(", "%", "as long as", "while", "Continue", "mins", "`"];

fn grammar() -> Vm {
    Vm::new(pest_meta::parse_and_optimize(&read("grammar/playbooks.pest")).unwrap().1)
}

fn generate(rng: &mut Rng, vocabulary: &[&'static str]) -> String {
    let mut words: Vec<&str> = rng.choice(SEEDS).unwrap().split(' ').collect();
    for _ in 0..rng.usize(..3) {
        let at = rng.usize(..=words.len());
        let end = (at + rng.usize(..3)).min(words.len());
        words.splice(at..end, rng.bool().then(|| *rng.choice(vocabulary).unwrap()));
    }
    let text: String = words.iter().map(|word| format!("{word}{}", if rng.u8(..8) == 0 { "" } else { " " })).collect();
    text.trim_end_matches(['.', ':', ' ']).to_owned()
}

#[test]
fn the_grammar_and_the_parser_accept_the_same_steps() {
    let (grammar, mut rng) = (grammar(), Rng::with_seed(1));
    let vocabulary: Vec<&str> = SEEDS.iter().flat_map(|seed| seed.split(' ')).chain(STRAYS.iter().copied()).collect();
    let mut accepted = [0; 5];
    for text in (0..5_000).map(|_| generate(&mut rng, &vocabulary)) {
        let verdicts = [
            ("expression", syntax::expression(&text).is_some()),
            ("form", Form::candidates(&text).next().is_some()),
            ("assignment", Target::split(&text).is_some()),
            ("header", Header::parse(&text).is_some()),
            ("setting", Setting::parse(&text).is_some()),
        ];
        for ((rule, verdict), count) in verdicts.into_iter().zip(&mut accepted) {
            assert_eq!(grammar.parse(rule, &text).is_ok(), verdict, "`{rule}` on: {text}");
            *count += usize::from(verdict);
        }
    }
    assert!(accepted.iter().all(|&count| count > 100), "{accepted:?}");
}

#[test]
fn the_grammar_and_the_parser_find_the_same_outline() {
    let grammar = grammar();
    for (file, text) in files("programs", "md") {
        let pairs = grammar.parse("program", &text).unwrap().flatten();
        let found: Vec<String> = pairs
            .filter_map(|pair| match pair.as_rule() {
                "agent" | "playbook" => pair.into_inner().as_str().lines().next()?.split('(').next().map(str::to_owned),
                // The parser keeps a step's title and settings apart from its text.
                "step_text"
                    if Setting::parse(pair.as_str()).is_none() && grammar.parse("vigil", pair.as_str()).is_err() =>
                {
                    pair.as_str().rsplit(".** ").next().map(str::to_owned)
                }
                _ => None,
            })
            .collect();
        let mut expected = Vec::new();
        for agent in syntax::parse(&Source::new("", &text), &mut Diagnostics::default()).agents {
            expected.push(agent.name);
            for playbook in agent.playbooks.into_iter().filter(|playbook| !playbook.is_python) {
                expected.push(playbook.name);
                Item::walk(&playbook.steps, &mut |item| expected.push(item.text.clone()));
            }
        }
        assert_eq!(found, expected, "{file:?}");
    }
}
