//! `evidenced import`.

use serde_json::json;

use super::{
    Answer,
    connect::{Database, Session, Target},
    output::{self, BAD, Format, note, say},
};
use crate::{
    api::{proto::Original, quoting::visible},
    tools::import::{Import, Plan, Status},
};

/// Publish folders of documents, and set items' first stock
///
/// A document's id is its path below DIR without the extension. Importing the same files again changes nothing.
/// If any file has changed, nothing is written and the exit code is 1, unless --supersede is given. It is also 1
/// if a file was skipped because it cannot be read.
///
/// Text: .md, .markdown, .txt, .text, .mdx and .rst files are stored as they are, and so is a file of an unknown kind
/// that you name yourself. A text must be UTF-8, or UTF-16 with a byte order mark, and the mark is dropped. HTML may
/// also declare another charset.
///
/// Records: .jsonl and .ndjson files give one document for each record, and so does a .json array or series of objects
/// whose first is a record. A record has an "id", a "text" and optionally a "title". The id may be a whole number, and
/// may be named "_id" or "id_". The text may be named "content", "contents" or "page_content". Other members are
/// ignored.
///
/// Conversion: a .pdf file becomes plain text, with a form feed after each page. These become Markdown: .html, .htm,
/// .xhtml, .docx, .docm, .doc, .odt, .rtf, .epub, .pptx, .pptm, .ppsx, .ppt, .odp, .xlsx, .xlsm, .xlsb, .xls and .ods.
/// A PDF's title is the line in the largest type on its first page, and a web page without a heading gets the title in
/// its head. Raised digits become Unicode's superscripts, struck-out text stays between del tags, and a sign of the
/// Symbol font becomes the sign that it draws. An unknown sign becomes U+FFFD and an embedded object U+FFFC, so that
/// the words around it do not join. Two numbers that stand far apart on a line get a | between them. A workbook's date
/// whose order depends on the country is written as 2027-01-31.
///
/// What is read: of a Word, OpenDocument or RTF text, it is the body with its tracked changes accepted, the numbers of
/// lists, notes, text boxes, headers and footers. Of slides, it is the shapes, tables, SmartArt and the speaker's
/// notes. Of a workbook, it is each value as it is displayed, and text boxes. Of HTML and EPUB, it is the page as a
/// wide screen shows it before any script has run, with the text that its styles add. Of a PDF, it is the text of each
/// page, with a table's wrapped cells one by one. Files are converted on this machine, each in a process of its own, so
/// a crash affects only that file.
///
/// What is left out: hidden text, comments and the codes of fields; hidden slides and shapes, shapes off the slide, and
/// charts; hidden sheets, rows and columns; what `hidden` or a web page's own styles hide; and a PDF's text that is
/// invisible, covered, clipped or off the page. In every format, type of one point or less is left out, and so is text
/// in the colour of its background where the file states both.
///
/// A file whose hash is unchanged is not converted again, unless an older converter stored it. If its text then
/// differs, it counts as changed. If it is the same, each import converts it again to find that out.
///
/// Refused files: run OCR on a scan with no text at all, and on a PDF whose font does not say which letters it draws.
/// If a file needs a password to open, save a copy without it. If its end is cut off or a part cannot be read, get
/// another copy. If a formula has no stored result, or only the 0 with which a library holds its place in an XLSX file,
/// recalculate and save it in a spreadsheet program. If a .doc, .ppt, .xls or .xlsb file has raised digits, a symbol
/// font, hidden text or slides, tracked deletions, or struck-out text that would be missed, save it as DOCX, PPTX or
/// XLSX.
///
/// Limits: a file may have 256 MiB, and its text 16 MiB. An office file may unpack to 512 MiB, and each of its parts to
/// 256 MiB. On Linux, a conversion may take 1 GiB of memory. Split a file that is over a limit.
///
/// Skipped files: inside a folder, hidden folders are ignored. Hidden documents, other kinds of file, links to folders
/// and links that lead out of the folder are skipped, each with its reason, which --json gives in skip_reasons. Unless
/// --skip-bad is given, the import stops with exit code 2 if it cannot read a Markdown, plain text or JSON Lines file,
/// or a file that you named yourself. Any other file that cannot be read is reported and skipped.
///
/// Ids: if two files would get the same id, a Markdown or plain text file gets it and the others keep their extensions,
/// so a.md and a.pdf become a and a.pdf. A stored id stays with its file: if a.pdf was imported first, a later a.md
/// gets the id a.md. A new id is in Unicode's NFC, although macOS saves the é in a name as two characters. An id that
/// is already stored with two characters stays as it is.
///
/// Pruning: a document belongs to the folder that its newest version was imported from, even if another folder holds
/// the same file. --prune leaves documents from elsewhere, and those whose file failed or was skipped. A folder is
/// known by its absolute path. If you move it, its unchanged documents still belong to the old path, so keep
/// --moved-from OLD in the command that prunes it. That flag can be repeated.
///
/// Stock: --stock leaves items that already have stock as they are. The list may use commas, semicolons or tabs, and
/// may have other columns, a title above its header, empty rows, extra spaces and any letter case. A quantity that
/// could be misread is refused with its line: 1.200 could be thousands or a fraction, and a spreadsheet may have
/// rounded 1.23E+05. 3E+00 is read as 3.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  evidenced import data/docs --stock data/stock.csv\n  evidenced import handbook --supersede --prune --dry-run"
)]
pub struct Args {
    #[command(flatten)]
    import: Import,
    /// Say what would happen, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    format: Format,
}

impl Args {
    pub async fn run(self) -> anyhow::Result<Answer> {
        // A dry run creates no database either: it compares with an empty one elsewhere.
        let scratch = (self.dry_run && !self.target.database.path.exists()).then(tempfile::tempdir).transpose()?;
        let database = scratch
            .as_ref()
            .map_or(self.target.database.clone(), |folder| Database { path: folder.path().join("empty.db") });
        let session = Target { database, ..self.target.clone() }.open().await?;
        let answer = self.import(&session).await;
        session.close().await;
        answer
    }

    async fn import(&self, session: &Session) -> anyhow::Result<Answer> {
        let plan = Plan::new(&self.import, &session.client, &output::progress("Reading")?).await?;
        let is_refused = !self.import.supersede && plan.with_status(Status::Changed).next().is_some();
        let writes = !is_refused && !self.dry_run;
        if writes {
            plan.apply(&session.client, &output::progress("Publishing")?).await?;
            if let Some(executor) = session.own_executor().await {
                let _shown = output::progress("Indexing")?.with_style(indicatif::ProgressStyle::default_spinner());
                executor.finish_indexing().await;
            }
        }
        if self.format.json {
            print_json(&plan, writes)?;
        } else if !is_refused {
            print_summary(&plan, self.dry_run)?;
        }
        if plan.may_have_moved {
            note!("Some of these documents were imported from another path, whose documents are not pruned.");
            note!("If the folder has moved, add --moved-from with its earlier path.");
        }
        if is_refused {
            note!(
                "{BAD}refused{BAD:#}: these have changed since they were imported, or are now converted to another text, so nothing was written:"
            );
            plan.with_status(Status::Changed).for_each(|entry| note!("  {}", visible(&entry.location)));
            note!("Add --supersede to publish them as new versions. Quotes from the old ones will no longer count.");
        }
        Ok(Answer::from(!is_refused && !plan.skipped.iter().any(|skipped| skipped.failed)))
    }
}

fn print_summary(plan: &Plan, dry_run: bool) -> anyhow::Result<()> {
    let remarks = [
        (Status::Changed, "changed"),
        (Status::Reinstated, "reinstated"),
        (Status::Revoked, "revoked, and skipped without --reinstate"),
    ];
    for (status, remark) in remarks {
        for entry in plan.with_status(status) {
            say!("{remark}: {}", visible(&entry.location));
        }
    }
    for entry in plan.entries.values() {
        for remark in entry.original().into_iter().flat_map(Original::remarks) {
            say!("note: {}: {remark}", visible(&entry.location));
        }
    }
    for id in &plan.pruned {
        say!("pruned: {}", visible(id));
    }
    for id in &plan.kept {
        say!("not pruned, since its file may be a skipped one: {}", visible(id));
    }
    for skipped in &plan.skipped {
        say!("skipped: {}: {}", visible(&skipped.location), visible(&skipped.reason));
    }
    let [new, unchanged, changed, revoked, reinstated] =
        [Status::New, Status::Unchanged, Status::Changed, Status::Revoked, Status::Reinstated]
            .map(|status| plan.with_status(status).count());
    let mut summary =
        format!("{new} new, {unchanged} unchanged, {changed} changed, {} skipped", revoked + plan.skipped.len());
    for (number, what) in [(reinstated, "reinstated"), (plan.pruned.len(), "pruned")] {
        if number > 0 {
            summary.push_str(&format!(", {number} {what}"));
        }
    }
    say!("{summary}.");
    if plan.stocked.len() + plan.already_stocked > 0 {
        say!(
            "First stock set for {}; {} had stock already.",
            output::count(plan.stocked.len(), "item"),
            plan.already_stocked
        );
    }
    if dry_run {
        say!("This was a dry run: nothing was written.");
    }
    Ok(())
}

fn print_json(plan: &Plan, written: bool) -> anyhow::Result<()> {
    let locations = |status| plan.with_status(status).map(|entry| &entry.location).collect::<Vec<_>>();
    let stocked: serde_json::Map<_, _> =
        plan.stocked.iter().map(|(id, quantity)| (id.clone(), json!(quantity))).collect();
    let pages = |of: fn(&Original) -> &Vec<u32>| {
        let named =
            plan.entries.values().filter_map(|entry| Some((entry.location.clone(), of(entry.original()?).clone())));
        serde_json::Value::from_iter(named.filter(|(_, pages)| !pages.is_empty()))
    };
    output::print_json(&json!({
        "written": written,
        "new": locations(Status::New),
        "unchanged": locations(Status::Unchanged),
        "changed": locations(Status::Changed),
        "reinstated": locations(Status::Reinstated),
        "revoked": locations(Status::Revoked),
        "skipped": plan.skipped.iter().map(|skipped| &skipped.location).collect::<Vec<_>>(),
        "skip_reasons": plan.skipped,
        "ocr_pages": pages(|original| &original.ocr_pages),
        "pages_without_text": pages(|original| &original.pages_without_text),
        "pruned": plan.pruned,
        "kept": plan.kept,
        "stocked": stocked,
    }))
}
