use std::io::{self, BufWriter};
use std::path::PathBuf;

use handfast_avatars::files::{Draft, WriteOptions};
use handfast_tracking::{Take, TakeHeader, TakeWriter};

pub(super) type Writer = TakeWriter<BufWriter<Draft>>;

/// A take on disk, which appears with its first line. Before it has more lines than can be read
/// into memory, it continues in `NAME.2.jsonl`, and so on.
pub(super) struct TakeFile {
    writer: Writer,
    header: TakeHeader,
    first_path: PathBuf,
    /// In the current file.
    lines: usize,
}

impl TakeFile {
    pub fn new(draft: Draft, header: TakeHeader) -> io::Result<Self> {
        let first_path = draft.path().to_owned();
        let writer = TakeWriter::new(BufWriter::new(draft), &header)?;
        Ok(Self { writer, header, first_path, lines: 0 })
    }

    /// Lets `write` add one line.
    pub fn append(&mut self, write: impl FnOnce(&mut Writer) -> io::Result<()>) -> io::Result<()> {
        if self.lines == Take::MAX_SAMPLES {
            let next = TakeWriter::new(BufWriter::new(self.next_part()?), &self.header)?;
            std::mem::replace(&mut self.writer, next).finish()?.get_ref().sync()?;
            self.lines = 0;
        }
        write(&mut self.writer)?;
        self.lines += 1;
        self.writer.get_mut().get_mut().publish()
    }

    pub fn finish(self) -> io::Result<()> {
        self.writer.finish()?.get_ref().sync()
    }

    fn next_part(&self) -> io::Result<Draft> {
        let extension = self.first_path.extension().unwrap_or_default().display();
        let part = |number: u64| self.first_path.with_extension(format!("{number}.{extension}"));
        let path = (2..).map(part).find(|path| !path.exists()).expect("numbers do not run out");
        log::warn!(
            "{} is full; the take continues in {}",
            self.first_path.display(),
            path.display()
        );
        WriteOptions::new().replace(false).draft(path)
    }
}
