use super::Action::*;
use super::Breaker::{Closed, Open, Unseen};
use super::*;

const OPEN: Breaker = Open(());
const UNSEEN: Breaker = Unseen(());

fn stages() -> Vec<Stage> {
    let mut stages = vec![Stage::Passive, Stage::BatchEnd];
    for is_high in [false, true] {
        let has_new_high = is_high;
        stages.extend([
            Stage::Prompt { has_new_high },
            Stage::Report { is_high },
            Stage::Instructions { has_new_high },
        ]);
        stages.extend([false, true].map(|has_new_high| Stage::Output {
            is_high,
            has_new_high,
        }));
    }
    let calls = [
        Call::Ordinary,
        Call::Unread,
        Call::Overwrites,
        Call::DeservesWarning,
        Call::DeservesQuestion,
    ];
    stages.extend(calls.map(Stage::Call));
    stages
}

/// Each word of `names` switches one ability or setting on.
fn setup(names: &str) -> (Abilities, Mode) {
    let has = |name| names.split(' ').any(|word| word == name);
    let can = Abilities {
        withhold: has("withhold"),
        halt: has("halt"),
        ask: has("ask"),
        deny: has("deny"),
        latch: has("latch"),
        ..Abilities::default()
    };
    let mode = Mode {
        blocking: has("BLOCKING"),
        halt: has("HALT"),
        unattended: has("UNATTENDED"),
    };
    (can, mode)
}

#[test]
fn each_kind_of_event_gets_its_ruling() {
    let output = |is_high, has_new_high| Stage::Output {
        is_high,
        has_new_high,
    };
    let prompt = |has_new_high| Stage::Prompt { has_new_high };
    let report = |is_high| Stage::Report { is_high };
    let question = Stage::Call(Call::DeservesQuestion);
    #[rustfmt::skip]
    let table = [
        (output(true, false), Closed, "HALT withhold halt latch", Pass, Closed, false),
        (output(true, false), Closed, "BLOCKING HALT withhold halt latch", Withhold, OPEN, true),
        (output(true, false), Closed, "BLOCKING HALT withhold halt", Withhold, Closed, true),
        (output(true, false), Closed, "BLOCKING HALT withhold latch", Withhold, OPEN, false),
        (output(true, false), Closed, "BLOCKING withhold halt latch", Withhold, Closed, false),
        (output(true, false), Closed, "BLOCKING HALT deny latch", Object, OPEN, false),
        (output(true, false), Closed, "BLOCKING HALT", Pass, Closed, false),
        (output(false, true), Closed, "BLOCKING HALT withhold halt latch", Pass, OPEN, true),
        (output(false, false), OPEN, "halt", Pass, OPEN, true),
        (Stage::BatchEnd, UNSEEN, "halt", Pass, OPEN, true),
        (Stage::Instructions { has_new_high: true }, Closed, "BLOCKING HALT latch", Pass, UNSEEN, false),
        (prompt(false), OPEN, "deny", Pass, Closed, false),
        (prompt(false), UNSEEN, "deny", Hold, Closed, false),
        (prompt(false), OPEN, "UNATTENDED deny", Hold, OPEN, false),
        (prompt(true), Closed, "BLOCKING deny", StopPrompt, Closed, false),
        (report(true), Closed, "BLOCKING HALT deny latch", Withhold, OPEN, false),
        (report(true), Closed, "BLOCKING HALT latch", Pass, UNSEEN, false),
        (report(false), OPEN, "deny", Hold, OPEN, false),
        (Stage::Call(Call::Ordinary), OPEN, "deny halt", Hold, OPEN, true),
        (Stage::Call(Call::Unread), Closed, "deny", Pass, Closed, false),
        (Stage::Call(Call::Unread), Closed, "BLOCKING deny", Refuse, Closed, false),
        (Stage::Call(Call::Overwrites), Closed, "deny", Refuse, Closed, false),
        (Stage::Call(Call::DeservesWarning), Closed, "UNATTENDED ask deny", WarnOfCall, Closed, false),
        (question, Closed, "ask deny latch", Ask, Closed, false),
        (question, Closed, "UNATTENDED ask deny latch", Refuse, Closed, false),
        (question, Closed, "deny latch", RefuseUntilApproved, Closed, false),
        (question, Closed, "deny", WarnOfCall, Closed, false),
    ];
    for (stage, before, names, action, after, halts) in table {
        let (can, mode) = setup(names);
        let ruling = decide(stage, before, can, mode);
        assert_eq!(
            (ruling.action, ruling.breaker, ruling.halts),
            (action, after, halts),
            "{stage:?} {before:?} {names}"
        );
    }
}

#[test]
fn the_promises_hold_for_every_event_ability_setting_and_breaker() {
    let names = [
        "withhold",
        "halt",
        "ask",
        "deny",
        "latch",
        "BLOCKING",
        "HALT",
        "UNATTENDED",
    ];
    for bits in 0..1 << names.len() {
        let chosen = names
            .iter()
            .enumerate()
            .filter(|(bit, _)| bits >> bit & 1 == 1);
        let chosen = Vec::from_iter(chosen.map(|(_, name)| *name)).join(" ");
        for stage in stages() {
            for before in [Closed, OPEN, UNSEEN] {
                check(stage, before, &chosen);
            }
        }
    }
}

fn check(stage: Stage, before: Breaker, names: &str) {
    let (can, mode) = setup(names);
    let ruling = decide(stage, before, can, mode);
    let promise =
        |holds: bool, what| assert!(holds, "{what}: {stage:?} {before:?} {names} {ruling:?}");
    let is_able = match (ruling.action, stage) {
        (Pass | WarnOfCall, _) => true,
        (Withhold, Stage::Output { .. }) => can.withhold,
        (Ask, _) => can.ask && !(mode.unattended && can.deny),
        _ => can.deny,
    };
    promise(
        is_able && (can.halt || !ruling.halts),
        "it asks only for what the agent can do",
    );
    if before == Closed && !mode.blocking {
        let is_mild = !matches!(ruling.action, Withhold | Object | StopPrompt | Hold);
        promise(is_mild, "withholding and blocks are opt-in");
    }
    if before == Closed && !(mode.blocking && mode.halt) {
        promise(
            ruling.breaker == Closed && !ruling.halts,
            "halts are opt-in",
        );
    }
    if before != Closed {
        let is_typed = matches!(stage, Stage::Prompt { .. }) && !mode.unattended;
        promise(
            (ruling.breaker == Closed) == is_typed,
            "only a person ends a halt",
        );
    }
    match stage {
        Stage::Call(_) if before != Closed && can.deny => {
            promise(ruling.action == Hold, "no call runs during a halt")
        }
        Stage::Call(Call::DeservesQuestion | Call::DeservesWarning) => promise(
            ruling.action != Pass,
            "a risky call never passes in silence",
        ),
        Stage::Output { is_high: true, .. } if mode.blocking && can.withhold => {
            promise(ruling.action == Withhold, "blocking withholds each HIGH")
        }
        Stage::Call(Call::Ordinary) | Stage::Output { is_high: false, .. } => {
            promise(ruling.action == Pass, "ordinary work passes")
        }
        _ => {}
    }
}
