import Foundation
import PinlatchTrust

extension SoftwareTPM {
    /// The condition for `.enabled(if:)` of a test that calls `manufactured()`.
    package static var canBeManufactured: Bool { isUsable && setup.isUsable && authority.isUsable }

    /// A TPM with persistent RSA 2048 and P-384 endorsement keys, and their certificates.
    ///
    /// Manufacture is slow, so each of these is a copy of one chip, with the same keys. `SoftwareTPM()` is another chip.
    package static func manufactured() async throws -> SoftwareTPM {
        let (state, roots): (Data, [X509Certificate]) = try await original.value
        return try await SoftwareTPM(state: state, endorsementRoots: roots)
    }

    private static let setup: Program = .named("swtpm_setup")
    private static let authority: Program = .named("swtpm_localca", orIn: ["/usr/share/swtpm"])

    /// The configuration files keep swtpm from the machine's own CA.
    private static let original: Task<(Data, [X509Certificate]), any Error> = .init {
        let scratch = try ScratchFolder()
        defer { withExtendedLifetime(scratch) {} }
        let folder: String = scratch.url.path
        try scratch.write("ca.options", "--platform-manufacturer Test\n--platform-version 1\n--platform-model Test\n")
        try scratch.write(
            "ca.conf",
            """
            statedir = \(folder)
            signingkey = \(folder)/issuer.key
            issuercert = \(folder)/issuer.pem
            certserial = \(folder)/serial

            """)
        try scratch.write(
            "setup.conf",
            """
            create_certs_tool = \(authority.path ?? authority.name)
            create_certs_tool_config = \(folder)/ca.conf
            create_certs_tool_options = \(folder)/ca.options

            """)
        try await setup.output(["--tpm2", "--tpmstate", folder, "--config", "\(folder)/setup.conf", "--create-ek-cert"])
        let roots: [X509Certificate] = try ["swtpm-localca-rootca-cert.pem", "issuer.pem"].map {
            try X509Certificate(contentsOf: scratch.url.appending(path: $0))
        }
        return (try Data(contentsOf: scratch.url.appending(path: stateFile)), roots)
    }
}
