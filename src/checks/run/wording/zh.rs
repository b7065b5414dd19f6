//! Simplified Chinese.

use super::phrase::Phrase;
use crate::api::proto::ActionState;

pub(super) fn say(phrase: &Phrase) -> String {
    match phrase {
        Phrase::Info { card } => format!("以下是{card}的详细信息。"),
        Phrase::Reserved { card } => format!("{card}的预约已确认。"),
        Phrase::Insufficient { card } => format!("{card}库存不足。"),
        Phrase::NoHit { query } => format!("搜索{query}没有结果。"),
        Phrase::NoSuchId { id } => format!("未找到{id}。"),
        Phrase::Denied => "助手无权执行此操作。".into(),
        Phrase::Abstain { idle: true } => "没有经过确认的答复。".into(),
        Phrase::Abstain { idle: false } => "没有经过确认的答复。记录如下。".into(),
        Phrase::Answered { has_quotes: true } => "助手引用了以下原文。".into(),
        Phrase::Answered { has_quotes: false } => "助手没有找到答案。".into(),
        Phrase::Done => "已办理完成。".into(),
        Phrase::Failed => "办理未成功。".into(),
        Phrase::Partial => "只完成了一部分。".into(),
        Phrase::Unconfirmed => "无法确认是否已经生效。".into(),
        Phrase::Exhausted => "助手在得出答复之前用完了步数。".into(),
        Phrase::Replied { mentions: 0, .. } => "答复中没有可核对的操作、数值或引文。".into(),
        Phrase::Replied { supported, doubtful, mentions, is_faultless } => {
            let rest = match (doubtful, is_faultless) {
                (0, true) => "，没有与记录不符之处".into(),
                (0, false) => String::new(),
                _ => format!("，有 {doubtful} 处存疑"),
            };
            format!("答复中的 {mentions} 处操作、数值和引文，有 {supported} 处得到记录证实{rest}。")
        }
        Phrase::Unchanged { before_too: true } => "没有记录到任何更改。".into(),
        Phrase::Unchanged { before_too: false } => "本次没有记录到新的更改。".into(),
        Phrase::Restored => "记录恢复自备份，可能缺少之后的步骤。".into(),
        Phrase::Receipt { item, quantity, id, released } => {
            let since = if *released { "，现已退回" } else { "" };
            format!("已预约{item} {quantity} 件{since}（凭证 {id}）。")
        }
        Phrase::Shortage { item, requested, available } => {
            format!("未能预约{item} {requested} 件，库存为 {available} 件。")
        }
        Phrase::Denial { tool } => format!("{tool}未获允许。"),
        Phrase::Action { tool, state, error } => {
            let ending = match state {
                ActionState::Succeeded => "已成功",
                ActionState::Failed => "失败",
                ActionState::Pending | ActionState::Unspecified => "已发起，尚未返回结果",
            };
            format!("{tool}{ending}{}。", reported(error.as_deref()))
        }
        Phrase::ReplacedAction { tool, error } => format!("{tool}此前有一次尝试失败{}。", reported(error.as_deref())),
        Phrase::Requested { members } => format!("请求内容：{members}"),
        Phrase::Returned { members } => format!("结果：{members}"),
        Phrase::MoreValues { count } => format!("{count} 项未显示"),
        Phrase::Earlier => "本次对话中较早的记录：".into(),
        Phrase::Sources => "资料原文：".into(),
        Phrase::Quote { sentence, title, version, page, line } => {
            let page = if *page == 0 { String::new() } else { format!("第 {page} 页，") };
            format!("{sentence}（{title}，第 {version} 版，{page}第 {line} 行）")
        }
        Phrase::NotChecked { has_quotes, has_reply } => {
            let words = if *has_reply { "答复的含义" } else { "助手自己的表述" };
            let sources = if *has_quotes { "、资料是否正确" } else { "" };
            format!("未核实：{words}{sources}，以及结果是否符合您的要求。")
        }
        Phrase::NotEnoughEvidence => "资料不足，无法回答".into(),
    }
}

fn reported(error: Option<&str>) -> String {
    error.map(|error| format!("，返回信息为{error}")).unwrap_or_default()
}
