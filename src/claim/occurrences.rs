//! Substring search that counts overlapping occurrences, in linear time.

use std::ops::Range;

use memchr::memmem::Finder;

/// Every offset within `starts` at which the finder's needle starts in `haystack`, ascending.
///
/// Searching again one byte after each occurrence would compare a periodic needle whole every time. But two
/// successive occurrences that overlap by half or more are the needle's shortest period apart. From then on, the
/// next is either one period further, which takes only that many bytes to check, or over half a needle away.
pub fn occurrences<'a>(
    finder: &'a Finder<'a>,
    haystack: &'a [u8],
    starts: Range<usize>,
) -> impl Iterator<Item = usize> + 'a {
    let needle = finder.needle();
    let haystack = &haystack[..haystack.len().min((starts.end + needle.len()).saturating_sub(1))];
    let search = move |from: usize| Some(from + finder.find(haystack.get(from..)?)?);
    let (mut last, mut period) = (None::<usize>, None::<usize>);
    let next = move || {
        let Some(previous) = last else {
            last = search(starts.start);
            return last;
        };
        let continues =
            |&period: &usize| haystack[previous + needle.len()..].starts_with(&needle[needle.len() - period..]);
        let found = period.filter(continues).map(|period| previous + period).or_else(|| search(previous + 1))?;
        if found - previous <= needle.len() / 2 {
            period = Some(found - previous);
        }
        last = Some(found);
        last
    };
    std::iter::from_fn(next).fuse()
}
