// scripts/sanitize builds this target, and with it every library that it instruments. Asked for those one by one,
// SwiftPM compiles what they share twice.
