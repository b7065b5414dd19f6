//! The file of settings for the reply check.

use std::path::PathBuf;

use anyhow::Context;

use crate::{
    api::{files, limits::MIB},
    checks::reply::Settings,
};

const CONFIG_BYTES: u64 = MIB as u64;

#[derive(clap::Args)]
pub struct Config {
    /// A TOML file for the reply check: the levels of its rules, what your tools do, and your own words
    #[arg(long, value_name = "FILE", env = "EVIDENCED_CONFIG")]
    config: Option<PathBuf>,
}

impl Config {
    /// For a command that has no such flag, and may come to serve the database.
    pub fn from_environment() -> anyhow::Result<Settings> {
        Self { config: std::env::var_os("EVIDENCED_CONFIG").map(PathBuf::from) }.load()
    }

    pub fn load(&self) -> anyhow::Result<Settings> {
        let Some(path) = &self.config else { return Ok(Settings::default()) };
        let toml = files::read_text(path, CONFIG_BYTES)?;
        Settings::from_toml(&toml).with_context(|| format!("cannot use {}", path.display()))
    }
}
