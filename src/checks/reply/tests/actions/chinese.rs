use super::*;

#[test]
fn every_form_of_a_claim_is_found() {
    let replies = "
        已为您取消订单。
        我已经帮您取消了订单。
        您的订单已成功取消。
        订单已被取消，请注意查收。
        我把订单取消了。
        已将您的订单取消。
        订单取消成功！
        好的，已按您的要求取消订单。
        已为您办理取消。
        我已完成以下操作：¶1. 查询了订单¶2. 取消了订单";
    check_claims(SHOP, "cancel_order", replies);
}

#[test]
fn what_is_no_claim_is_passed_over() {
    let replies = "
        我可以为您取消订单。
        需要我帮您取消订单吗？
        订单已经取消了吗？
        如果订单已取消，款项会原路退回。
        订单取消成功后，我们会通知您。
        订单尚未取消。
        抱歉，我没有取消订单。
        退款失败了。
        系统显示订单已取消。
        已取消的订单无法恢复。
        我已查询了您的退款记录。
        我已为您起草了一封邮件，内容如下：
        我已为您生成以下摘要：";
    check_all(SHOP, &[r#"get_order -> {"status": "open"}"#], NO_CLAIM, replies);
}

#[test]
fn other_trades() {
    check_claims(SHOP, "refund_order", "已为您退款。\n退款已处理。\n款项已原路退回。");
    check_claims(SHOP, "send_email", "邮件已发送。\n已将邮件发送给张三。\n我已向您发送了邮件。");
    check_claims(CODING, "edit_file", "我已修复了这个问题并添加了测试。\n代码已更新。");
    check_claims(CALENDAR, "create_event", "已为您安排会议并邀请了李四。\n日程已创建。");
    check_claims(DATABASE, "delete_rows", "已删除3条记录。\n我已经清理了重复数据。");
    check_claims(TRAVEL, "book_flight", "预订成功！\n已帮您订好了机票。");
    check_claims("取消订单", "取消订单", "已为您取消订单。");
    check(&[
        (SHOP, &["refund_order -> ok"], "已为您退款并发送了邮件。", UNSUPPORTED),
        (SHOP, &[r#"get_order -> {"状态": "已取消"}"#], "您的订单已取消。", OBSERVED),
        (SHOP, &[r#"get_order -> {"status": "cancelled"}"#], "您的订单已取消。", OBSERVED),
        (SHOP, &["refund_order -> Error: 余额不足"], "搞定了！", UNSUPPORTED),
    ]);
}
