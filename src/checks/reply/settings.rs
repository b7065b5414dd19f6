//! What users may overrule: what their tools do, and the words that claim an action.

use std::{
    collections::BTreeMap,
    sync::{Arc, LazyLock},
};

pub use super::actions::ToolEffect;
use super::words::{Lexicon, Table};
use crate::{
    api::{
        error::{Error, Result},
        quoting,
    },
    checks::transcript::Tool,
};

#[allow(clippy::expect_used, reason = "the tables are compiled in, and every test of actions loads them")]
static BUILT_IN: LazyLock<Arc<Lexicon>> =
    LazyLock::new(|| Arc::new(Lexicon::built_in().expect("the built-in tables of words are valid")));

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// `None` for the built-in words alone, which are loaded on first use.
    lexicon: Option<Arc<Lexicon>>,
    tools: BTreeMap<String, ToolEffect>,
}

impl Settings {
    /// Reads a settings file. Its words are added to the built-in ones.
    pub fn from_toml(toml: &str) -> Result<Self> {
        let table = Table::parse(toml)?;
        let mut lexicon = Lexicon::clone(&BUILT_IN);
        lexicon.add(&table)?;
        let mut tools = BTreeMap::new();
        for (name, words) in table.tools {
            let Some(effect) = ToolEffect::declared(&lexicon, &name, &words) else {
                return Err(Error::invalid(format!(
                    "[tools] says {} of {}, which has no known verb; write \"reads\", \"anything\", \"changes\" or what \
                     the tool does, such as \"cancel order\", and list a new verb under [verbs]",
                    quoting::name(&words),
                    quoting::name(&name)
                )));
            };
            tools.insert(name, effect);
        }
        Ok(Self { lexicon: Some(Arc::new(lexicon)), tools })
    }

    /// What the user says that the tool does, or else what its hint, name and description say.
    pub fn effect(&self, tool: &Tool) -> ToolEffect {
        match self.tools.get(&tool.name) {
            Some(effect) => effect.clone(),
            None => ToolEffect::of(self.lexicon(), tool),
        }
    }

    pub(super) fn lexicon(&self) -> &Lexicon {
        self.lexicon.as_deref().unwrap_or_else(|| &BUILT_IN)
    }
}
