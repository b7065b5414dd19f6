use super::check_each;

#[test]
fn a_sign_that_the_evidence_lacks_is_unsupported() {
    check_each(&[
        (r#"{"value": 40}"#, "The reading is -⟦!40⟧."),
        (r#"{"value": 4000}"#, "The reading is -⟦!4000⟧."),
        ("The margin is 3.2%.", "The margin is -⟦!3.2%⟧."),
        (r#"{"balance": 40.5}"#, "Your balance is ⟦!$-40.50⟧."),
        (r#"{"value": 40.2}"#, "The reading is −⟦!40⟧."),
        (r#"{"balance": 40, "fee": 3}"#, "After the fee, your balance is -⟦!$40⟧."),
        (r#"{"profit": 40, "cost": 12}"#, "The profit was -⟦!$40⟧."),
        (r#"{"temp": 4}"#, "It fell to -⟦!4°C⟧."),
        (r#"{"temp": 4}"#, "气温是零下⟦!4℃⟧。"),
        (r#"{"change": -3.2}"#, "It is up ⟦!3.2%⟧, that is +⟦!3.2%⟧."),
    ]);
}

#[test]
fn a_level_keeps_its_minus() {
    check_each(&[
        (r#"{"balance": -40}"#, "Your balance is ⟦!$40⟧."),
        (r#"{"balance": -40}"#, "Your balance is -⟦$40⟧. You are ⟦$40⟧ overdrawn."),
        ("It is -12°C in Oslo.", "It is ⟦!12°C⟧ now. It is ⟦12°C⟧ below zero. It is -⟦12°C⟧."),
        (r#"{"low": -12, "high": 12}"#, "It goes from -⟦12°C⟧ to ⟦12°C⟧."),
        (r#"{"celsius": -20}"#, "It is -⟦=4°F⟧."),
        (r#"{"celsius": -10}"#, "It is ⟦=14°F⟧. It is ⟦!50°F⟧."),
    ]);
}

#[test]
fn a_loss_is_no_profit() {
    check_each(&[
        (r#"{"profit_usd": -4200}"#, "The profit was ⟦!$4,200⟧."),
        (r#"{"net": -4200}"#, "It made a profit of ⟦!$4,200⟧."),
        (r#"{"change": -3.2}"#, "Sales grew by ⟦!3.2%⟧."),
        (r#"{"profit_usd": -4200}"#, "The profit was -⟦$4,200⟧. The loss for the whole quarter was ⟦$4,200⟧."),
        (r#"{"change": -3.5}"#, "Sales were ⟦!3.5%⟧ higher. They rose about ⟦!3.5%⟧."),
        (r#"{"net": -4200}"#, "It ended up ⟦$4,200⟧ short. Profit: (⟦$4,200⟧)"),
        (r#"{"profit_usd": 4200}"#, "The profit was ⟦$4,200⟧."),
    ]);
}

#[test]
fn a_movement_is_told_with_or_without_its_sign() {
    check_each(&[
        (r#"{"amount": -40}"#, "The taxi was ⟦$40⟧."),
        (r#"{"amount": -40}"#, "Refund: +⟦$40⟧"),
        (r#"{"amount": 40, "type": "debit"}"#, "Taxi: -⟦$40⟧"),
        (r#"{"value": 40}"#, "Discount: -⟦$40⟧"),
        ("Sales fell by 3.2%.", "Sales: -⟦3.2%⟧"),
        (r#"{"least": 20, "most": 40}"#, "It takes ⟦20⟧-⟦40⟧.\n-⟦40⟧ at most"),
    ]);
}
