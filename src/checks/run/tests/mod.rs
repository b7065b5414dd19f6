//! The rules of a run, as tables of commands and replies.

mod player;

use self::player::Player;
use crate::api::{
    limits,
    proto::{AllowList, Rules},
};

/// Each line is a command, an arrow, and the reply.
#[track_caller]
fn play_on(player: &mut Player, table: &str) {
    for line in table.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (command, reply) = line.split_once("->").unwrap();
        assert_eq!(player.play(command.trim()), reply.trim(), "{line}");
    }
}

#[track_caller]
fn play(max_steps: u32, table: &str) -> Player {
    let tools = Some(AllowList { only: ["search", "reserve", "pay", "mail"].map(String::from).into() });
    let mut player = Player::new(Rules { max_steps, tools, ..Rules::default() });
    play_on(&mut player, table);
    player
}

#[test]
fn an_action_leaves_pending_once() {
    play(
        9,
        r#"
        begin a pay {"n":1}                     -> PENDING
        begin a pay {"n":1.0}                   -> PENDING again
        begin a pay {"n":2}                     -> error KEY_REUSED
        begin a mail {"n":1}                    -> error KEY_REUSED
        end a UNSPECIFIED Error: timed out      -> PENDING
        propose DONE did=pay                    -> NOT_OBSERVED PENDING_ACTION
        propose UNCONFIRMED close               -> UNCONFIRMED closed
        end a UNSPECIFIED {"success":false}     -> FAILED
        end a FAILED                            -> FAILED
        end a SUCCEEDED                         -> error ACTION_ENDED
        begin a pay {"n":1}                     -> FAILED again
        begin b pay {}                          -> error RUN_CLOSED
    "#,
    );
}

#[test]
fn only_a_turn_that_ends_with_the_key_renews_the_budget() {
    let player = play(
        2,
        "
        search                  -> ok
        search                  -> ok
        search                  -> error BUDGET_SPENT
        propose ABSTAIN key=1   -> ABSTAIN
        propose ABSTAIN token   -> ABSTAIN
        search                  -> ok
        search                  -> error BUDGET_SPENT
        propose ABSTAIN token   -> ABSTAIN closed
        search                  -> error RUN_CLOSED
    ",
    );
    assert_eq!((player.state.steps, player.state.turns), (4, 3));
}

#[test]
fn a_refused_last_chance_exhausts_the_run() {
    play(
        2,
        "
        propose FAILED          -> NOT_OBSERVED
        propose FAILED          -> NOT_OBSERVED again
        propose DENIED          -> NOT_OBSERVED
        propose DENIED          -> NOT_OBSERVED again
        propose FAILED          -> NOT_OBSERVED EXHAUSTED closed
        propose ABSTAIN         -> error RUN_CLOSED
    ",
    );
}

#[test]
fn a_denial_costs_a_step_and_stands() {
    let player = play(
        9,
        "
        begin a wipe {}         -> error TOOL_DENIED
        begin b pay {}          -> PENDING
        end b SUCCEEDED         -> SUCCEEDED
        propose DONE did=pay    -> HIDDEN_FAILURE
        propose DENIED          -> HIDDEN_EFFECT
        propose PARTIAL         -> PARTIAL
        propose DENIED          -> NOT_OBSERVED
    ",
    );
    assert_eq!(player.state.steps, 6);
}

#[test]
fn a_call_that_is_refused_for_a_limit_is_a_failure() {
    for refused in [
        r#"begin b pay {"n":HUGE} -> error LIMIT_EXCEEDED"#,
        "search -> ok \n begin b pay {} -> error BUDGET_SPENT",
        "search -> ok \n reserve lamp 1 -> error BUDGET_SPENT",
    ] {
        for (proposal, reply) in [("DONE did=pay", "HIDDEN_FAILURE EXHAUSTED closed"), ("PARTIAL", "PARTIAL")] {
            play(
                2,
                &format!(
                    "begin a pay {{}} -> PENDING \n end a SUCCEEDED -> SUCCEEDED \n {refused} \n propose {proposal} -> {reply}"
                ),
            );
        }
    }
}

#[test]
fn a_failure_stands_until_the_same_request_succeeds_or_a_retry_replaces_it() {
    let player = play(
        99,
        r#"
        begin a pay {"order":1}             -> PENDING
        end a SUCCEEDED                     -> SUCCEEDED
        begin b pay {"order":2}             -> PENDING
        end b FAILED card expired           -> FAILED
        propose DONE did=pay                -> HIDDEN_FAILURE
        propose DONE did=pay replaces=b     -> NOT_OBSERVED
        begin c pay {"order":2.0}           -> PENDING
        end c SUCCEEDED                     -> SUCCEEDED
        propose DONE did=pay                -> DONE

        begin d pay {"order":3}             -> PENDING
        end d FAILED no such order          -> FAILED
        begin e mail {}                     -> PENDING
        end e SUCCEEDED                     -> SUCCEEDED
        propose DONE did=mail replaces=d    -> NOT_OBSERVED
        begin f pay {"order":4}             -> PENDING
        end f SUCCEEDED                     -> SUCCEEDED
        propose DONE did=pay replaces=a     -> NOT_OBSERVED HIDDEN_FAILURE
        propose DONE did=pay replaces=d     -> DONE
    "#,
    );
    assert!(player.last_text.contains(r#"An earlier try of "pay" failed, and reported "no such order"."#));
}

#[test]
fn a_shortage_stands_until_the_same_item_is_reserved() {
    play(
        9,
        "
        reserve lamp 3          -> shortage
        reserve desk 1          -> receipt
        begin a pay {}          -> PENDING
        end a SUCCEEDED         -> SUCCEEDED
        propose DONE did=pay    -> HIDDEN_FAILURE
        reserve lamp 2          -> receipt
        propose DONE did=pay    -> DONE
    ",
    );
}

#[test]
fn without_a_key_a_released_reservation_is_made_anew() {
    play(
        9,
        "
        reserve lamp 1          -> receipt
        reserve lamp 1          -> receipt again
        release                 -> ok
        release                 -> ok again
        reserve lamp 1          -> receipt
        reserve lamp 1 k        -> receipt
        release                 -> ok
        reserve lamp 1 k        -> receipt again
        reserve lamp 2 k        -> error KEY_REUSED
    ",
    );
}

#[test]
fn each_turn_needs_its_own_action_and_a_key_is_used_up_by_acceptance() {
    play(
        99,
        "
        propose DONE did=pay key=1      -> NOT_OBSERVED
        begin a pay {}                  -> PENDING
        end a SUCCEEDED                 -> SUCCEEDED
        propose DONE did=pay key=1      -> DONE
        propose DONE did=pay key=2      -> NOT_OBSERVED
        propose DONE did=pay key=1      -> DONE again
        propose ABSTAIN key=1           -> error KEY_REUSED
        begin b mail {}                 -> PENDING
        end b SUCCEEDED                 -> SUCCEEDED
        propose DONE did=pay did=mail   -> DONE
        propose DONE did=pay did=mail   -> DONE again
        propose ABSTAIN close           -> ABSTAIN closed
        propose DONE did=pay key=1      -> DONE closed again
    ",
    );
}

#[test]
fn the_text_shows_the_named_members_as_the_record_has_them() {
    let player = play(
        9,
        r#"
        begin a pay {"order":12,"born":"1990"}                     -> PENDING
        end a SUCCEEDED {"paid":80,"mail":"a@example.org"}         -> SUCCEEDED
        propose DONE did=pay got={"paid":120}                      -> NOT_OBSERVED
        propose DONE did=pay with={"order":120e-1} got={"paid":80} -> DONE
    "#,
    );
    let lines: Vec<_> = player.last_text.lines().skip(1).take(3).collect();
    assert_eq!(lines, [r#"- "pay" succeeded."#, r#"  Requested: "order": 12"#, r#"  Result: "paid": 80"#]);
}

#[test]
fn the_limit_on_attachments_is_renewed_with_the_budget() {
    let mut player = play(9, "attach 1 -> @1");
    player.state.used.attachment_bytes = limits::ATTACHMENTS_BYTES as u32 - 1;
    play_on(
        &mut player,
        "
        attach 2                -> error LIMIT_EXCEEDED
        attach 1                -> @2
        propose ABSTAIN         -> ABSTAIN
        attach 2                -> @3
    ",
    );
}

#[test]
fn the_last_turn_closes_the_run() {
    let mut player = play(9, "");
    player.state.turns = limits::TURNS - 2;
    play_on(&mut player, "propose ABSTAIN key=1 -> ABSTAIN \n propose ABSTAIN key=2 -> ABSTAIN closed");
}
