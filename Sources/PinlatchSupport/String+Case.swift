extension String {
    /// Compares as protocols do, where only ASCII letters have a case.
    package func isEqual(ignoringCase other: String) -> Bool {
        func folded(_ byte: UInt8) -> UInt8 { (0x41...0x5A).contains(byte) ? byte | 0x20 : byte }
        return utf8.count == other.utf8.count && utf8.elementsEqual(other.utf8) { folded($0) == folded($1) }
    }
}
