//! A stock list, as a spreadsheet or a person saves it.

use anyhow::{Context, anyhow, bail, ensure};
use csv::{ReaderBuilder, StringRecord, Trim};

use crate::api::quoting;

const DELIMITERS: [u8; 3] = *b",;\t";

#[derive(Debug, PartialEq)]
pub struct Row {
    pub line: usize,
    pub item_id: String,
    pub quantity: i32,
}

#[derive(Clone, Copy)]
struct Columns {
    item_id: usize,
    quantity: usize,
    count: usize,
}

/// The rows below the header. The delimiter is the one under which there is a header.
pub fn parse(text: &str) -> anyhow::Result<Vec<Row>> {
    // The reader counts lines by LF alone.
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    for delimiter in DELIMITERS {
        let reader = ReaderBuilder::new()
            .delimiter(delimiter)
            .has_headers(false)
            .flexible(true)
            .trim(Trim::All)
            .from_reader(text.as_bytes());
        let mut records = reader.into_records().collect::<Result<Vec<_>, _>>()?.into_iter();
        let Some(columns) = records.find_map(|record| header(&record)).transpose()? else { continue };
        let rows = records.filter(|record| record.iter().any(|cell| !cell.is_empty()) && header(record).is_none());
        return rows.map(|record| row(&record, line_of(&record, &text), columns)).collect();
    }
    bail!("no line names the columns item_id and quantity, separated by a comma, a semicolon or a tab")
}

/// A record's position is where the reader began to look for it, before any empty lines.
fn line_of(record: &StringRecord, text: &str) -> usize {
    record.position().map_or(0, |position| {
        let empty_lines = text.bytes().skip(position.byte() as usize).take_while(|&byte| byte == b'\n').count();
        position.line() as usize + empty_lines
    })
}

fn header(record: &StringRecord) -> Option<anyhow::Result<Columns>> {
    let letters =
        |cell: &str| cell.chars().filter(|letter| letter.is_alphanumeric()).collect::<String>().to_lowercase();
    let named = |name: &str| (0..record.len()).filter(|&column| letters(&record[column]) == name).collect::<Vec<_>>();
    match (named("itemid").as_slice(), named("quantity").as_slice()) {
        ([], _) | (_, []) => None,
        (&[item_id], &[quantity]) => Some(Ok(Columns { item_id, quantity, count: record.len() })),
        _ => Some(Err(anyhow!("the header names item_id or quantity twice; keep one of each"))),
    }
}

fn row(record: &StringRecord, line: usize, columns: Columns) -> anyhow::Result<Row> {
    let read = || {
        // A quote mark after a space is part of the cell to a strict reader.
        let cell = |column| record.get(column).map(|cell| unquoted(cell).trim()).unwrap_or_default();
        ensure!(
            record.iter().skip(columns.count).all(str::is_empty),
            "there are more cells than in the header; write numbers without separators"
        );
        ensure!(!cell(columns.item_id).is_empty(), "item_id is empty");
        Ok(Row { line, item_id: cell(columns.item_id).to_owned(), quantity: quantity(cell(columns.quantity))? })
    };
    read().with_context(|| format!("line {line}"))
}

fn unquoted(cell: &str) -> &str {
    cell.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
}

fn quantity(cell: &str) -> anyhow::Result<i32> {
    let shown = quoting::name(cell);
    let cell = &cell
        .chars()
        .map(|typed| if ('０'..='９').contains(&typed) { char::from((u32::from(typed) - 0xFEE0) as u8) } else { typed })
        .collect::<String>();
    if cell.contains(['e', 'E']) {
        return scientific(cell).with_context(|| {
            format!(
                "the quantity {shown} is not an exact whole number from 0 to {}; write it in plain digits",
                i32::MAX
            )
        });
    }
    let whole = [".0", ",0", ".00", ",00"].iter().find_map(|zeros| cell.strip_suffix(zeros));
    let is_separator = |mark: char| mark.is_whitespace() || ".,'’".contains(mark);
    let groups: Vec<_> = whole.unwrap_or(cell).split(is_separator).collect();
    let is_grouped =
        groups.len() == 1 || ((1..=3).contains(&groups[0].len()) && groups[1..].iter().all(|group| group.len() == 3));
    let may_be_a_fraction = groups.len() == 2 && whole.is_none() && cell.contains(['.', ',']);
    ensure!(
        !(is_grouped && may_be_a_fraction),
        "the quantity {shown} could be thousands or a fraction; write it in plain digits"
    );
    let number = groups.concat().parse().ok().filter(|&number| is_grouped && number >= 0);
    number.ok_or_else(|| anyhow!("the quantity {shown} is not a whole number from 0 to {}", i32::MAX))
}

/// A spreadsheet rounds a number to show it as `1.23E+05`, so only one that shows its last digit is exact.
fn scientific(cell: &str) -> Option<i32> {
    let (mantissa, exponent) = cell.split_once(['e', 'E'])?;
    let (whole, decimals) = mantissa.split_once(['.', ',']).unwrap_or((mantissa, ""));
    let (units, fraction) = decimals.split_at_checked(exponent.parse().ok()?)?;
    let number = format!("{whole}{units}").parse().ok()?;
    (!whole.starts_with('-') && fraction.bytes().all(|digit| digit == b'0')).then_some(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_of_saving_gives_the_clean_result() {
        for text in [
            "item_id,quantity\ncamera,3\ncable,1200\n",
            "item_id;quantity\r\ncamera;3,00\r\ncable;1 200\r\n",
            "Quantity\tNote\tItem ID\r3\tnew, boxed\tcamera\r1,200.00\t\tcable",
            "Stock, spring term\n\n ITEM_ID , QUANTITY ,,\n,,\n camera , 3.0,,\n\n\"cable\", \"1200\"\n",
            "item_id;quantity\ncamera;3E+00\ncable;1,2000e3\n",
            "sep=;\nitem_id;quantity\ncamera;３\nitem_id;quantity\ncable;1'200\n",
        ] {
            let rows: Vec<_> = parse(text).unwrap().into_iter().map(|row| (row.item_id, row.quantity)).collect();
            assert_eq!(rows, [("camera".to_owned(), 3), ("cable".to_owned(), 1200)], "{text:?}");
        }
    }

    #[test]
    fn what_is_ambiguous_or_wrong_is_refused_with_its_line() {
        for (rows, cause) in [
            ("cable,1.200", r#"line 2: the quantity "1.200" could be thousands or a fraction"#),
            ("\n\ncable,1,200", "line 4: there are more cells"),
            ("cable,2.5", r#"line 2: the quantity "2.5" is not a whole number"#),
            ("cable,1.23E+05", "is not an exact whole number"),
            ("cable,2.5E+00", "is not an exact whole number"),
            ("cable,-1", "is not a whole number"),
            ("cable,2147483648", "is not a whole number"),
            ("cable", r#"the quantity "" is not"#),
            (",3", "line 2: item_id is empty"),
        ] {
            let message = format!("{:#}", parse(&format!("item_id,quantity\n{rows}")).unwrap_err());
            assert!(message.contains(cause), "{message}");
        }
        assert!(parse("camera,3").unwrap_err().to_string().contains("item_id and quantity"));
    }
}
