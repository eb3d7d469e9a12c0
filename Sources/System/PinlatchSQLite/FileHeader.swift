/// The start of a database file (SQLite's "Database File Format", §1.3).
struct FileHeader {
    static let size: Int = 100

    /// Always `size` bytes, with zeros past the end of a shorter file.
    let bytes: [UInt8]
    let fileSize: Int64

    var startsAsDatabase: Bool {
        Array("SQLite format 3\0".utf8).starts(with: bytes.prefix(Int(min(fileSize, 16))))
    }

    var userVersion: Int64 { number(in: 60..<64) }
    var applicationID: Int64 { number(in: 68..<72) }

    /// SQLite itself would read a cut last page as ending in zeros. This means nothing while another is writing.
    var isCut: Bool {
        let pageSize: Int64 = number(in: 16..<18)
        return fileSize < number(in: 28..<32) * (pageSize == 1 ? 65_536 : pageSize)
    }

    func cut(_ path: String) -> SQLiteError {
        let state: String = fileSize == 0 ? "is empty" : "is cut short, at \(fileSize) bytes"
        return SQLiteError(.cut, path, "\(state); restore it from a backup, or remove it to start again")
    }

    private func number(in range: Range<Int>) -> Int64 { bytes[range].reduce(0) { $0 << 8 | Int64($1) } }
}
