use std::collections::BTreeMap;
use std::io::{BufRead, Read};
use std::sync::Arc;

use handfast_ik::Fingers;

use super::json::{self, Object, field, typed};
use super::write::Description;
use super::{Controls, FORMAT, MOST_DESCRIBED, TakeError, TakeHeader, TakeLine, VERSION};
use crate::device::role_named;
use crate::{Device, MAX_DEVICES};

/// The longest line, in bytes.
const LONGEST_LINE: u64 = 1 << 20;

/// Reads a take line by line, in constant memory.
///
/// A torn last line ends the take without an error, and so does nothing else. A pose that is not
/// finite is a lost tracker. Keys that this version does not know are skipped.
#[derive(Debug)]
pub struct TakeReader<R> {
    input: R,
    header: TakeHeader,
    buffer: Vec<u8>,
    line: usize,
    time: Option<f64>,
    described: BTreeMap<Arc<str>, Description>,
    has_failed: bool,
}

impl<R: BufRead> TakeReader<R> {
    /// Reads the header.
    pub fn new(input: R) -> Result<Self, TakeError> {
        let mut reader = Self {
            input,
            header: TakeHeader::default(),
            buffer: Vec::new(),
            line: 0,
            time: None,
            described: BTreeMap::new(),
            has_failed: false,
        };
        let header = match reader.next_object() {
            Ok(Some(header)) => header,
            Err(_) | Ok(None) if reader.buffer.contains(&0) && reader.line == 1 => {
                return Err(reader.fault("a take must be saved as UTF-8 text".into()));
            }
            Err(_) | Ok(None) if reader.buffer.windows(3).any(|bytes| bytes == b"}\r{") => {
                return Err(reader.fault("lines must end in LF or CRLF, not in CR alone".into()));
            }
            Err(TakeError::Io(error)) => return Err(error.into()),
            _ => return Err(TakeError::NotATake),
        };
        let format = field(&header, "format").and_then(|format| format.as_str());
        let is_take = format.is_some_and(|format| format.trim().eq_ignore_ascii_case(FORMAT));
        match field(&header, "version").and_then(|version| version.as_f64()) {
            Some(version) if is_take && version == VERSION as f64 => {}
            Some(version) if is_take => return Err(TakeError::Version(version as u64)),
            _ => return Err(TakeError::NotATake),
        }
        reader.header = TakeHeader {
            performer: typed(&header, "tPose").map_err(|cause| reader.fault(cause))?,
            calibration: typed(&header, "calibration").map_err(|cause| reader.fault(cause))?,
            simulated: field(&header, "simulated").is_some_and(|flag| flag == true),
        };
        Ok(reader)
    }

    /// What the first line said.
    pub fn header(&self) -> &TakeHeader {
        &self.header
    }

    fn fault(&self, cause: String) -> TakeError {
        TakeError::Line { line: self.line, cause }
    }

    fn next_object(&mut self) -> Result<Option<Object>, TakeError> {
        loop {
            self.buffer.clear();
            let length =
                self.input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut self.buffer)?;
            if length == 0 {
                return Ok(None);
            }
            self.line += 1;
            if length as u64 == LONGEST_LINE {
                return Err(self.fault("the line is over 1 MiB long".into()));
            }
            let text = self.buffer.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.buffer);
            if text.trim_ascii().is_empty() {
                continue;
            }
            return match json::parse(text.trim_ascii_end()) {
                Ok(object) => Ok(Some(object)),
                Err(_) if !text.ends_with(b"\n") => Ok(None),
                // An editor adds the line break that a torn line lacks.
                Err(error) if error.is_eof() && self.only_blanks_follow()? => Ok(None),
                Err(error) => {
                    let cause = error.to_string().replace(" at line 1 column", " at column");
                    Err(self.fault(format!("not a JSON object: {cause}")))
                }
            };
        }
    }

    fn only_blanks_follow(&mut self) -> Result<bool, TakeError> {
        let mut rest = Vec::new();
        self.input.by_ref().take(LONGEST_LINE).read_to_end(&mut rest)?;
        Ok(rest.trim_ascii().is_empty())
    }

    fn next_line(&mut self) -> Result<Option<TakeLine>, TakeError> {
        let Some(object) = self.next_object()? else { return Ok(None) };
        self.decode(&object).map(Some).map_err(|cause| self.fault(cause))
    }

    fn decode(&mut self, object: &Object) -> Result<TakeLine, String> {
        let time: f64 = typed(object, "t")?.ok_or(r#"its time "t" is missing or not finite"#)?;
        if let Some(last) = self.time.replace(time).filter(|&last| time < last) {
            return Err(format!("time goes back from {last} to {time}"));
        }
        let calibration = typed(object, "calibration")?;
        let mut line =
            TakeLine { time, calibration, controls: controls(object)?, ..TakeLine::default() };

        let into_tracking_space = line.controls.origin.inverse();
        for (name, pose) in json::poses(object, "trackers")? {
            let role = role_named(name)?;
            line.trackers[role] = pose.map(|pose| into_tracking_space * pose);
        }

        self.described.extend(typed::<BTreeMap<_, _>>(object, "about")?.unwrap_or_default());
        let devices = json::poses(object, "devices")?;
        if devices.len() > MAX_DEVICES {
            return Err(format!("a take has at most {MAX_DEVICES} devices at a time"));
        }
        for (serial, pose) in devices {
            let Some(pose) = pose else { continue };
            line.devices.push(match self.described.get_key_value(serial) {
                Some((serial, &Description { kind, source })) => {
                    Device { serial: serial.clone(), pose, kind, source }
                }
                None => Device::new(serial, pose),
            });
        }
        if self.described.len() > MOST_DESCRIBED {
            self.described.clear();
        }
        Ok(line)
    }
}

impl<R: BufRead> Iterator for TakeReader<R> {
    type Item = Result<TakeLine, TakeError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.has_failed {
            return None;
        }
        let line = self.next_line();
        self.has_failed = line.is_err();
        line.transpose()
    }
}

fn controls(object: &Object) -> Result<Controls, String> {
    let origin = field(object, "origin").map(|origin| {
        json::pose("origin", origin)?
            .ok_or(r#""origin" is not a position and a rotation"#.to_owned())
    });
    let clamped = |hand: Fingers| Fingers::new(hand.curl.map(|curl| curl.clamp(0.0, 1.0)));
    Ok(Controls {
        origin: origin.transpose()?.unwrap_or_default(),
        teleported: typed(object, "teleported")?.unwrap_or_default(),
        grips: typed(object, "grips")?.unwrap_or_default(),
        fingers: typed::<[Fingers; 2]>(object, "fingers")?.map(|hands| hands.map(clamped)),
    })
}
