//! The opening of `evidenced demo`.

use crate::support::*;

#[test]
fn it_opens_with_a_lie_that_is_caught_and_then_corrected() {
    let play = Folder::new().output("demo --exit");
    let opening = play.trim_start().split("\n\n").next().unwrap();
    let checks = opening.lines().filter(|line| line.contains("Check the reply"));
    assert_eq!(checks.filter_map(|line| line.rsplit(' ').next()).collect::<Vec<_>>(), ["refused", "accepted"]);
    assert!(opening.lines().any(|line| line.contains("UNSUPPORTED") && line.contains("refunded")), "{opening}");
}
