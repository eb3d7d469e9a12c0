import FoundationEssentials

/// One kind of database. A file of an earlier version is read as it is, and its first write brings it up to date.
package struct SQLiteFormat: Sendable {
    /// What errors call it, such as `keychain`.
    let name: String
    let applicationID: Int32
    /// For each version from 1 on, the statements that make it from the one before.
    private let steps: [[String]]

    package init(name: String, applicationID: Int32, steps: [[String]]) {
        self.name = name
        self.applicationID = applicationID
        self.steps = steps
    }

    var version: Int { steps.count }

    package func schema(ofVersion version: Int) -> [String] { Array(steps.prefix(version).joined()) }

    /// The statements that bring a file up to date. An empty one has the version 0.
    func upgrade(from old: Int) -> [String] {
        old < version ? steps[old...].joined() + ["PRAGMA user_version = \(version)"] : []
    }

    /// Judges a file by its header alone, so that SQLite never gets to repair or convert one that is refused.
    func check(_ header: FileHeader, of path: String) throws(SQLiteError) {
        let foreign = SQLiteError(.foreign, path, "is not a Pinlatch \(name); name another file")
        guard header.startsAsDatabase else { throw foreign }
        guard header.fileSize >= FileHeader.size else { throw header.cut(path) }
        guard header.applicationID == applicationID else { throw foreign }
        guard header.userVersion <= version else {
            throw SQLiteError(
                .newer, path,
                "has format \(header.userVersion), and this release reads up to \(version); upgrade Pinlatch")
        }
        guard header.userVersion > 0 else {
            throw SQLiteError(.damaged, path, "has the unknown format \(header.userVersion); restore it from a backup")
        }
    }
}
