//! Shell commands, against a real shell.

use crate::support::{Test, assert_ended, assert_lacks};

#[test]
fn a_command_yields_its_output() {
    Test::steps("- $n = 2\n- $out = Run `for i in 1 $n; do echo $i$SUFFIX; done`\n- Say $out")
        .env("SUFFIX", "!")
        .run(0)
        .prints("1!\n2!\n");
    Test::steps("- $out = Run\n  ```sh\n  # it's two lines\n  echo a\n  echo b\n  ```\n- Say $out")
        .run(0)
        .prints("a\nb\n");
}

#[test]
fn a_value_is_one_word_of_text_wherever_it_stands() {
    let hostile = "a  b * ; touch x $(touch x) `touch x` ' \"";
    for word in ["$v", "\"$v\"", "'{$v}'", "{$v}", "\"$(printf %s $v)\"", "$d.key"] {
        let steps =
            format!("- $v = Ask \"?\"\n- $d = {{\"key\": $v}}\n- $out = Run `printf '[%s]' {word}`\n- Say $out");
        let test = Test::steps(&steps).input(hostile);
        test.run(0).prints(&format!("[{hostile}]\n"));
        assert!(!test.path("x").exists());
    }
}

#[test]
fn a_value_that_cannot_be_kept_as_text_or_told_from_the_shells_is_refused() {
    for (script, message) in [
        ("echo $(( (1) + $n ))", "cannot be kept as one word"),
        ("echo \"$(case a in a) echo $n;; esac)\"", "cannot be kept as one word"),
        ("sh -c 'echo $n'", "could be the playbook's or the script's"),
        ("for n in a b; do echo $n; done", "could be the playbook's or the script's"),
        ("n=2; echo $n", "could be the playbook's or the script's"),
    ] {
        Test::steps(&format!("- $n = 1\n- Run `{script}`")).run(2).notes(message);
    }
    let document = |body| {
        Test::steps(&format!(
            "- $n = 1\n- $out = Run\n  ```sh\n  cat <<END\n  {body}\n  END\n  echo $n\n  ```\n- Say $out"
        ))
    };
    document("$n").run(2).notes("cannot be kept as one word");
    document("it's ))").run(0).prints("it's ))\n1\n");
}

#[test]
fn output_is_read_as_the_type_that_its_variable_needs() {
    Test::steps(
        "- $n = Run `echo a b | wc -w`\n- $d:dict = Run `echo '{\"k\": 1}' | awk '{print $0}'`\n- Say $n + 1 + $d.k",
    )
    .run(0)
    .prints("4\n");
}

#[test]
fn a_misspelt_variable_is_refused() {
    Test::steps("- $folder = \"x\"\n- Run `ls --foldr=$foldr`").run(2).notes("did you mean `$folder`?");
}

#[test]
fn a_failure_has_its_code_and_output() {
    let failing = "- Run `echo oops >&2; exit 3`";
    Test::steps(failing).run(1).notes("main.md:6:3").notes("oops");
    Test::steps(&format!("{failing}\n- If $error.exit_code == 3, Say $error.output")).run(0).prints("oops\n");
    Test::steps("- Run `true`\n- If $error.exit_code == 3, Say Wrong").run(0).prints("");
}

#[test]
fn time_and_output_are_bounded_and_no_process_is_left() {
    let test = Test::steps("- Run `sleep 600 & echo $! > pids; wait`").file("playbooks.toml", "command_timeout = 1");
    test.run(1).notes("did not end in 1s");
    assert_ended(&test.path("pids"));
    let test = Test::steps("- Run `sleep 600 & echo $! > pids`");
    test.run(0);
    assert_ended(&test.path("pids"));
    Test::steps("- Run `yes`").run(1).notes("more than 16 MiB");
}

#[test]
fn a_secret_in_the_output_is_masked() {
    let test = Test::steps("- $out = Run `echo $PGPASSWORD $DATABASE_URL $CACHE_KEY`\n- Say $out")
        .env("PGPASSWORD", "swordfish");
    let test = test.env("DATABASE_URL", "pg://me:open-sesame@db/x").env("CACHE_KEY", "production");
    test.run(0).prints("[secret] pg://me:[secret]@db/x production\n");
    let test = Test::steps("- $out = Run `echo $MY_TOKEN`\n- Say $out\n- Run `echo $MY_TOKEN; false`")
        .env("MY_TOKEN", "hunter2-hunter2");
    assert_lacks(&test.run(1).prints("[secret]\n").stderr, "hunter2");
}
