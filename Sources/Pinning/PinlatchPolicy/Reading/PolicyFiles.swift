import FoundationEssentials
import PinlatchSupport

/// The files that a policy names or holds. Each is read and parsed once, however often it is named.
final class PolicyFiles {
    /// A file as the policy gives it.
    private enum Reference: Hashable {
        case path(String?)
        case inline([UInt8])

        init(_ field: Field) {
            if case .data(let bytes) = field.value.content {
                self = .inline(bytes)
            } else {
                self = .path(field.value.string)
            }
        }
    }

    /// What was made of a file. For certificates and CRLs, that leaves out all else that the file holds.
    enum Reading {
        case certificates([X509Certificate])
        case revocationLists([RevocationList])
        case logList([UInt8])
        case privateKey([UInt8])
    }

    /// Told of each place that names a file.
    var onReading: ((Place, Reading) -> Void)?
    private let access: FileAccess
    private let log: FindingLog
    private var certificatesByPath: [String: [X509Certificate]] = [:]
    private var certificatesByContents: [[UInt8]: [X509Certificate]] = [:]
    private var identities: [[Reference]: ClientIdentity] = [:]
    private var revocationListsByFile: [Reference: [RevocationList]] = [:]
    private var pathCount: Int = 0
    private var bytesRead: Int = 0
    private var certificateCount: Int = 0

    init(access: FileAccess, log: FindingLog) {
        self.access = access
        self.log = log
    }

    /// The certificates of a DER or PEM file, given as a path or as `<data>`.
    func certificates(_ field: Field) -> [X509Certificate]? {
        guard let found = findCertificates(field) else { return nil }
        onReading?(field.place, .certificates(found))
        return found
    }

    private func findCertificates(_ field: Field) -> [X509Certificate]? {
        let path: String? = field.value.string
        if let path, let known = certificatesByPath[path] { return known }
        guard certificateCount <= PolicyLimits.certificates, let contents = contents(field) else { return nil }
        let found: [X509Certificate]? = certificatesByContents[contents] ?? parse(contents, at: field)
        if let path { certificatesByPath[path] = found }
        return found
    }

    /// The identity that a certificate file and a key file make. A fault in what they hold is reported at `entry`.
    func identity(certificate: Field, key: Field, of entry: Field) -> ClientIdentity? {
        let references: [Reference] = [Reference(certificate), Reference(key)]
        let identity: ClientIdentity? =
            identities[references] ?? readIdentity(certificate: certificate, key: key, of: entry)
        identities[references] = identity
        if let onReading, let identity, let secret = contents(key, isSecret: true) {
            onReading(certificate.place, .certificates(identity.chain))
            onReading(key.place, .privateKey(secret))
        }
        return identity
    }

    private func readIdentity(certificate: Field, key: Field, of entry: Field) -> ClientIdentity? {
        guard certificateCount <= PolicyLimits.certificates else { return nil }
        let both: ([UInt8]?, [UInt8]?) = (contents(certificate, isSecret: true), contents(key, isSecret: true))
        guard case (let chain?, let secret?) = both, admit(chain, at: certificate) else { return nil }
        do {
            return try ClientIdentity(certificates: Data(chain), privateKey: Data(secret))
        } catch {
            return fail(entry, "\(error)")
        }
    }

    /// The CRLs of a DER or PEM file.
    func revocationLists(_ field: Field) -> [RevocationList]? {
        guard let found = findRevocationLists(field) else { return nil }
        onReading?(field.place, .revocationLists(found))
        return found
    }

    private func findRevocationLists(_ field: Field) -> [RevocationList]? {
        if let known = revocationListsByFile[Reference(field)] { return known }
        guard certificateCount <= PolicyLimits.certificates, let contents = contents(field), admit(contents, at: field)
        else { return nil }
        do {
            let found: [RevocationList] = try RevocationList.all(in: Data(contents))
            revocationListsByFile[Reference(field)] = found
            return found
        } catch {
            return fail(field, in: field.value.string, "\(error)")
        }
    }

    /// The log list in a JSON file.
    func logList(_ field: Field) -> TransparencyLogList? {
        if let text = field.value.string?.trimmed, text.hasPrefix("https://") || text.hasPrefix("http://") {
            return fail(field, "found a URL, but nothing is fetched; download the list, and write its path")
        }
        guard let contents = contents(field) else { return nil }
        onReading?(field.place, .logList(contents))
        do { return try LogListReader().read(Data(contents)) } catch {
            return fail(field, in: field.value.string, (error.line.map { "line \($0): " } ?? "") + error.message)
        }
    }

    /// The bytes of a file, given as a path or as `<data>`.
    func contents(_ field: Field, isSecret: Bool = false) -> [UInt8]? {
        if case .data(let bytes) = field.value.content { return bytes }
        guard let path = field.value.string, !path.isEmpty else {
            return fail(field, "found \(field.value.summary); write a file's path, or its contents as <data>")
        }
        guard path.utf8.count <= Self.pathLimit, !path.contains("-----BEGIN") else {
            return fail(field, "found a file's contents where its path should be; put them in <data>, as base64")
        }
        guard !path.holdsBuildVariable else {
            return fail(field, "\(path.quoted) holds a build variable that nothing expands; write the path itself")
        }
        guard bytesRead <= PolicyLimits.bytes else { return nil }
        pathCount += 1
        guard pathCount <= PolicyLimits.certificates else {
            return fail(field, "the policy passes the limit of \(PolicyLimits.certificates.grouped) files")
        }
        do {
            let contents: Data = try access.read(path)
            bytesRead += contents.count
            if bytesRead <= PolicyLimits.bytes { return [UInt8](contents) }
            return fail(field, "together, the policy's files pass the limit of \(PolicyLimits.bytes.byteSize)")
        } catch {
            // The error repeats the path, which may be a pasted key. No encoding of a key is short or has a dot.
            guard isSecret, path.utf8.count >= 40, !path.utf8.contains(.ascii(".")) else {
                return fail(field, "\(error)")
            }
            return fail(field, "the string names no readable file; if it is the file's contents, put them in <data>")
        }
    }

    /// PEM blocks are counted before the slow parsing. Without its zero bytes, UTF-16 is counted too.
    private func admit(_ contents: [UInt8], at field: Field) -> Bool {
        certificateCount += max(1, Self.blockCount(in: contents))
        if certificateCount <= PolicyLimits.certificates { return true }
        log.error(at: field.place, Self.tooManyCertificates)
        return false
    }

    private func parse(_ contents: [UInt8], at field: Field) -> [X509Certificate]? {
        guard admit(contents, at: field) else { return nil }
        do {
            let found: [X509Certificate] = try X509Certificate.all(in: Data(contents))
            // PKCS #7 holds many in one block.
            certificateCount += max(0, found.count - max(1, Self.blockCount(in: contents)))
            guard certificateCount <= PolicyLimits.certificates else { return fail(field, Self.tooManyCertificates) }
            certificatesByContents[contents] = found
            return found
        } catch {
            return fail(field, in: field.value.string, "\(error)")
        }
    }

    private static func blockCount(in contents: [UInt8]) -> Int {
        let marker: UInt64 = "--BEGIN ".utf8.reduce(0) { $0 << 8 | UInt64($1) }
        var window: UInt64 = 0
        var count: Int = 0
        for byte in contents where byte != 0 {
            window = window << 8 | UInt64(byte)
            if window == marker { count += 1 }
        }
        return count
    }

    private func fail<Result>(_ field: Field, in path: String? = nil, _ message: String) -> Result? {
        log.error(at: field.place, (path.map { "\($0.quoted): " } ?? "") + message)
        return nil
    }

    private static let tooManyCertificates: String =
        "the policy passes the limit of \(PolicyLimits.certificates.grouped) certificates"
    /// Linux's `PATH_MAX`.
    private static let pathLimit: Int = 4096
}
