//! A run told cycle by cycle: the bundle that issues, and what changes at the end of the cycle.

use super::{Event, Fault, Simulator, State};

impl Simulator<'_> {
    /// Like [`Simulator::advance`].
    pub fn trace(
        &self,
        state: &mut State,
        until: u64,
        write_line: &mut dyn FnMut(&str),
    ) -> Result<(), Fault> {
        let machine = self.machine;
        let bundles = self.program.bundle_lines(machine);
        while !state.halted && state.cycle < until {
            let mut line =
                format!("{:>6} @{:<4} {{ {} }}", state.elapsed(), state.bundle, bundles[state.bundle]);
            let (mut separator, stalled) = (" -> ", state.stalls.total());
            let outcome = self.advance(state, state.cycle + 1, &mut |event| {
                let (place, digits): (String, String) = match event {
                    Event::Written { register, limbs } => (
                        register.name(machine),
                        limbs.iter().rev().map(|limb| format!("{limb:08x}")).collect(),
                    ),
                    Event::Stored { address, bytes } => (
                        format!("[{address:#x}]"),
                        bytes.iter().rev().map(|byte| format!("{byte:02x}")).collect(),
                    ),
                };
                line += &format!("{separator}{place} = 0x{digits}");
                separator = ", ";
            });
            if state.stalls.total() > stalled {
                line += &format!(" (stalls for {})", state.stalls.total() - stalled);
            }
            write_line(&line);
            outcome?;
        }
        Ok(())
    }
}
