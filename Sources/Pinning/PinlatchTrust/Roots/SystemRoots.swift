import FoundationEssentials
import Glibc
import PinlatchOpenSSL
import PinlatchSupport

/// Finds the machine's roots.
enum SystemRoots {
    /// Debian and Alpine; Fedora, new and old; SUSE; Alpine's other name.
    static let bundles: [String] = [
        "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem",
    ]

    static func sources(environment: [String: String], watch: RootWatch) -> [any IssuerSource] {
        let file: String = environment["SSL_CERT_FILE"] ?? ""
        let folders: [Substring] = (environment["SSL_CERT_DIR"] ?? "").split(separator: ":")
        if !file.isEmpty || !folders.isEmpty {
            return (file.isEmpty ? [] : [RootBundle(path: file, watch: watch)])
                + folders.map { RootFolder(path: String($0), watch: watch) }
        }
        guard let bundle = bundles.first(where: FileManager.default.fileExists) else {
            return [RootFolder(path: "/etc/ssl/certs", watch: watch)]
        }
        return [RootBundle(path: bundle, watch: watch)]
    }
}

/// A PEM file of roots, read when first needed and again after a change.
private final class RootBundle: IssuerSource {
    private let path: String
    private let watch: RootWatch
    private let kept: Locked<(index: CertificateIndex, edition: Int)?> = .init(nil)
    private let hasReadAhead: Locked<Bool> = .init(false)

    init(path: String, watch: RootWatch) {
        self.path = path
        self.watch = watch
    }

    func certificates(named subject: NameHash) -> [PathMember] { loaded.certificates(named: subject) }

    func rejects(_ member: PathMember) -> Bool { loaded.rejects(member) }

    var faults: [String] { loaded.faults }

    func readAhead() {
        let isFirst: Bool = hasReadAhead.withLock { has in
            defer { has = true }
            return !has
        }
        if isFirst { BlockingQueue().enqueue { _ = self.loaded } }
    }

    /// A failure is not kept: it may pass, as a shortage of descriptors does.
    private var loaded: CertificateIndex {
        kept.withLock { kept in
            watch.add(path)
            let edition = watch.number
            if let kept, kept.edition == edition { return kept.index }
            let index = read()
            kept = index.faults.isEmpty ? (index, edition) : nil
            return index
        }
    }

    private func read() -> CertificateIndex {
        do {
            let file = try CertificateFile(Data(readingFile: URL(filePath: path)))
            let roots: [Data] = file.accepted
            return CertificateIndex(
                roots, rejected: file.rejected, faults: roots.isEmpty ? ["\(path) holds no PEM certificate"] : [])
        } catch let error as UnreadableFile {
            return CertificateIndex([], faults: [error.description])
        } catch {
            return CertificateIndex([], faults: ["\(path): \(error)"])
        }
    }
}

/// A folder of roots under the names that `openssl rehash` gives them.
private struct RootFolder: IssuerSource {
    let path: String
    let watch: RootWatch

    func certificates(named subject: NameHash) -> [PathMember] {
        files(named: subject).flatMap(\.accepted).compactMap { try? PathMember(der: $0) }
    }

    func rejects(_ member: PathMember) -> Bool {
        let found: [CertificateFile] = files(named: member.parsed.subjectHash)
        let rejected = Set(found.flatMap(\.rejected))
        return !rejected.isEmpty && CertificateIndex(found.flatMap(\.accepted), rejected: rejected).rejects(member)
    }

    private func files(named subject: NameHash) -> [CertificateFile] {
        watch.add(path)
        var found: [CertificateFile] = []
        for index in 0..<PathSearch.pathLimit {
            let name = path + "/" + subject.fileName(index)
            // A server chooses the subject, so only names that exist are watched.
            guard access(name, F_OK) == 0 else { break }
            watch.add(name)
            guard let file = try? Data(readingFile: URL(filePath: name)) else { break }
            if let read = try? CertificateFile(file) { found.append(read) }
        }
        return found
    }

    var faults: [String] {
        let folder: Int32 = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
        guard folder >= 0 else { return [UnreadableFile(path: path, reason: String(errno: errno)).description] }
        close(folder)
        let names: [String] = (try? FileManager.default.contentsOfDirectory(atPath: path)) ?? []
        return names.contains { $0.hasSuffix(".0") }
            ? [] : ["\(path) holds no hashed roots; install ca-certificates, or run `openssl rehash` on it"]
    }
}
