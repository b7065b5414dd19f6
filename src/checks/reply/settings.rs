//! What users can tell the check about their tools and words.

use crate::checks::transcript::Tool;

#[derive(Clone, Debug, Default)]
pub struct Settings {}

pub enum ToolEffect {
    Reads,
    Anything,
}

impl Settings {
    pub fn effect(&self, tool: &Tool) -> ToolEffect {
        if tool.read_only == Some(true) { ToolEffect::Reads } else { ToolEffect::Anything }
    }
}
