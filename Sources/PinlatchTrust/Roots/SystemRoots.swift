import Foundation
import PinlatchOpenSSL
import PinlatchSupport

/// Finds the machine's roots.
enum SystemRoots {
    /// Debian and Alpine; Fedora, new and old; SUSE; Alpine's other name.
    static let bundles: [String] = [
        "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
        "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem",
    ]

    /// Whoever starts a set-user-ID program must not choose its roots.
    static var processEnvironment: [String: String] {
        getuid() == geteuid() && getgid() == getegid() ? ProcessInfo.processInfo.environment : [:]
    }

    static func sources(environment: [String: String]) -> [any IssuerSource] {
        let file: String = environment["SSL_CERT_FILE"] ?? ""
        let folders: [Substring] = (environment["SSL_CERT_DIR"] ?? "").split(separator: ":")
        if !file.isEmpty || !folders.isEmpty {
            return (file.isEmpty ? [] : [RootBundle(path: file)]) + folders.map { RootFolder(path: String($0)) }
        }
        guard let bundle = bundles.first(where: FileManager.default.fileExists) else {
            return [RootFolder(path: "/etc/ssl/certs")]
        }
        return [RootBundle(path: bundle)]
    }
}

/// A PEM file of roots, read when first needed.
private final class RootBundle: IssuerSource {
    private let path: String
    private let index: Locked<CertificateIndex?> = Locked(nil)

    init(path: String) {
        self.path = path
    }

    func certificates(named subject: NameHash) -> [PathMember] { loaded.certificates(named: subject) }

    var faults: [String] { loaded.faults }

    /// A failure is not kept: it may pass, as a shortage of descriptors does.
    private var loaded: CertificateIndex {
        index.withLock { index in
            let current: CertificateIndex = index ?? read()
            if current.faults.isEmpty { index = current }
            return current
        }
    }

    private func read() -> CertificateIndex {
        do {
            let blocks: [PEMBlock] = try PEMBlock.blocks(in: Data(readingFile: URL(filePath: path)))
            let roots: [Data] = blocks.filter { $0.label == "CERTIFICATE" }.map(\.der)
            return CertificateIndex(roots, faults: roots.isEmpty ? ["\(path) holds no PEM certificate"] : [])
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

    func certificates(named subject: NameHash) -> [PathMember] {
        var found: [PathMember] = []
        for index in 0..<PathSearch.pathLimit {
            guard let file = try? Data(readingFile: URL(filePath: path + "/" + subject.fileName(index))) else { break }
            let blocks: [PEMBlock] = (try? PEMBlock.blocks(in: file)) ?? []
            found += blocks.filter { $0.label == "CERTIFICATE" }.compactMap { try? PathMember(der: $0.der) }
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
