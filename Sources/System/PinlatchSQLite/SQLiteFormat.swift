import FoundationEssentials

/// One kind of database, at the version that this code reads and writes.
package struct SQLiteFormat: Sendable {
    /// What errors call it, such as `keychain`.
    let name: String
    let applicationID: Int32
    let version: Int32
    /// The statements that make a new file's tables.
    let schema: [String]

    package init(name: String, applicationID: Int32, version: Int32, schema: [String]) {
        self.name = name
        self.applicationID = applicationID
        self.version = version
        self.schema = schema
    }

    /// Judges a file by its header alone, so that SQLite never gets to repair or convert one that is refused.
    func check(_ header: FileHeader, of path: String) throws(SQLiteError) {
        let foreign = SQLiteError(.foreign, path, "is not a Pinlatch \(name); name another file")
        guard header.startsAsDatabase else { throw foreign }
        guard header.fileSize >= FileHeader.size else { throw header.cut(path) }
        guard header.applicationID == applicationID else { throw foreign }
        guard header.userVersion <= version else {
            throw SQLiteError(
                .newer, path, "has format \(header.userVersion), and this release reads \(version); upgrade Pinlatch")
        }
        guard header.userVersion == version else {
            throw SQLiteError(.damaged, path, "has the unknown format \(header.userVersion); restore it from a backup")
        }
    }
}
