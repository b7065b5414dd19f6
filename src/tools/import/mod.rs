//! Bringing folders of documents and stock lists into a catalog, through the public API.
//!
//! Everything is validated and compared before the first write. Each write is safe to repeat, so running
//! an interrupted import again completes it.

mod apply;
mod ids;
mod plan;
mod prune;
mod read;
mod records;
mod sources;
mod stock_list;
mod stored;

use std::path::PathBuf;

pub use self::plan::{Plan, Status};
use super::convert::Converter;

#[derive(clap::Args, Default)]
pub struct Import {
    /// Folders or single files: Markdown, text, PDF, HTML, office files and JSON records
    #[arg(value_name = "DIR|FILE", required_unless_present = "stock")]
    pub paths: Vec<PathBuf>,
    /// A list with the columns item_id and quantity, which sets each item's first stock
    #[arg(long, value_name = "FILE.csv")]
    pub stock: Option<PathBuf>,
    /// Publish changed files as new versions, which ends the validity of quotes from the old ones
    #[arg(long)]
    pub supersede: bool,
    /// Publish texts again that were revoked
    #[arg(long)]
    pub reinstate: bool,
    /// Revoke the documents that came from these folders and have left them
    #[arg(long)]
    pub prune: bool,
    /// With --prune, count the documents that were imported from this earlier path as these folders' own
    #[arg(long, value_name = "OLD", requires = "prune")]
    pub moved_from: Vec<PathBuf>,
    /// Import the rest if some files or records cannot be read
    #[arg(long)]
    pub skip_bad: bool,
    #[command(flatten)]
    pub converter: Converter,
}

/// All that is wrong with the files, so that one pass can fix it.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.join("; "))]
pub struct Problems(pub Vec<String>);
