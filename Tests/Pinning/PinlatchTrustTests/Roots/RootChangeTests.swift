import Foundation
import PinlatchOpenSSL
import PinlatchTestSupport
import PinlatchTesting
import PinlatchTrust
import Testing

struct RootChangeTests {
    enum Change: CaseIterable {
        case bundleRewritten, bundleReplaced, bundleRemoved, linkRemoved, targetRewritten, targetRemoved
    }

    private let root: TestAuthority
    private let chain: [X509Certificate]
    private let scratch: ScratchFolder
    private let folder: URL
    private let file: URL
    private let link: URL

    init() throws {
        root = try TestAuthority()
        chain = try root.issue(for: api).chain
        scratch = try ScratchFolder()
        file = try scratch.write("root.pem", root.certificate.pem)
        folder = scratch.url.appending(path: "hashed")
        link = folder.appending(path: try ParsedCertificate(der: root.certificate.der).subjectHash.fileName(0))
        try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: false)
        try FileManager.default.createSymbolicLink(at: link, withDestinationURL: file)
    }

    @Test(arguments: Change.allCases) func aRemovedRootEndsItsVerdicts(change: Change) throws {
        let isBundle = [.bundleRewritten, .bundleReplaced, .bundleRemoved].contains(change)
        let environment = isBundle ? ["SSL_CERT_FILE": file.path] : ["SSL_CERT_DIR": folder.path]
        let evaluator = TrustEvaluator(
            policy: TransportPolicy(), roots: TrustRoots(environment: environment, interval: .zero))
        let verdict = try evaluator.evaluate(chain, for: HostName(api))
        #expect(verdict.holds(at: Date()))

        let other = Data(try TestAuthority(name: "Other").certificate.pem.utf8)
        switch change {
        case .bundleRewritten, .targetRewritten: try other.write(to: file)
        case .bundleReplaced: try other.write(to: file, options: .atomic)
        case .bundleRemoved, .targetRemoved: try FileManager.default.removeItem(at: file)
        case .linkRemoved: try FileManager.default.removeItem(at: link)
        }
        #expect(!verdict.holds(at: Date()))
        #expect(try evaluator.refusal(of: chain)?.reason.contains("no trusted root") == true)

        try Data(root.certificate.pem.utf8).write(to: file, options: .atomic)
        if change == .linkRemoved { try FileManager.default.createSymbolicLink(at: link, withDestinationURL: file) }
        #expect(try evaluator.refusal(of: chain) == nil)
    }

    @Test func aHandshakeAlwaysLooksButARequestWaitsForTheInterval() throws {
        let roots = TrustRoots(environment: ["SSL_CERT_FILE": file.path], interval: .seconds(3600))
        let evaluator = TrustEvaluator(policy: TransportPolicy(), roots: roots)
        let verdict = try evaluator.evaluate(chain, for: HostName(api))
        try FileManager.default.removeItem(at: file)
        #expect(verdict.holds(at: Date()))
        #expect(try evaluator.refusal(of: chain)?.code == .untrustedChain)
        #expect(!verdict.holds(at: Date()))
    }
}
