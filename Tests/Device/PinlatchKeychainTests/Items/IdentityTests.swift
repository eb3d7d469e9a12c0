#if SQLite
    import PinlatchTestOpenSSL
    import Foundation
    import Pinlatch
    import PinlatchKeychain
    import PinlatchDeviceOpenSSL
    import PinlatchTestSupport
    import PinlatchTesting
    import Testing

    struct IdentityTests {
        private let authority: TestAuthority

        init() throws { authority = try TestAuthority() }

        @Test(arguments: [TestKey.Algorithm.p256, .ed25519, .rsa(bits: 2048)])
        func aStoredSoftwareIdentityServesInMutualTLS(algorithm: TestKey.Algorithm) async throws {
            let store = try Store()
            let device: TestIdentity = try authority.issueClient(key: TestKey(algorithm))
            let (pem, other): (SecretBytes, SecretBytes) = (SecretBytes(device.key.pem), SecretBytes(try TestKey().pem))
            await expect(.badArgument) { try KeychainValue.identity(certificates: device.chain, privateKeyPEM: other) }
            try await store.open().add(.identity(certificates: device.chain, privateKeyPEM: pem), named: "me")
            #expect(try await certificateSeen(of: store.open().identity(named: "me")) == device.certificate)
        }

        @Test(.enabled(if: Program.openssl.isUsable))
        func aPKCS12ArchiveIsKeptWithoutItsPassphrase() async throws {
            let store = try Store()
            let device: TestIdentity = try authority.issueClient()
            let both: URL = try store.folder.write("both.pem", device.key.pem + device.chainPEM)
            let archive: Data = try await Program.openssl.output([
                "pkcs12", "-export", "-in", both.path, "-passout", "pass:p",
            ])
            await expect(.badArgument) { try KeychainValue.identity(pkcs12: archive, passphrase: "q") }
            try await store.open().add(.identity(pkcs12: archive, passphrase: "p"), named: "me")
            #expect(try await certificateSeen(of: store.open().identity(named: "me")) == device.certificate)
        }

        @Test func aSoftwareDeviceKeyIsKept() async throws {
            try await check(DeviceKey.generate(in: .software), pin: nil, in: Store())
        }

        #if TPM
            @Test(.enabled(if: SoftwareTPM.isUsable))
            func aTPMKeyIsKeptWithItsPIN() async throws {
                let tpm = try await SoftwareTPM()
                defer { withExtendedLifetime(tpm) {} }
                let (device, pin): (TPMDevice, SecretBytes) = (TPMDevice(tcti: tpm.tcti), SecretBytes("1234"))
                let store = try Store(tpm: device)
                try await check(DeviceKey.generate(in: .tpm(device), pin: pin), pin: pin, in: store)
                await expect(.needsPassphrase) { try await store.open().identity(named: "me") }
                await expect(.noTPM) { try await store.open { $0.tpm = nil }.identity(named: "me", keyPIN: pin) }
            }
        #endif

        private func check(_ key: DeviceKey, pin: SecretBytes?, in store: Store) async throws {
            let draft = try CertificateDraft(
                key: key.publicKey.key, issuer: ParsedCertificate(der: authority.certificate.der))
            try draft.setValidity(from: Date() - 3600, to: Date() + 3600)
            try draft.addToSubject("CN", "device")
            try draft.setSerialNumber(Data([1]))
            let own = try X509Certificate(
                der: draft.signed(by: authority.key.material, digest: "SHA256", usesPSS: false))
            try await store.open().add([
                .init(.identity(certificates: [own], key: key), named: "me"), .init(.deviceKey(key), named: "key"),
                .init(.certificate(own), named: "certificate"),
            ])
            let keychain: Keychain = try await store.open()
            #expect(try await certificateSeen(of: keychain.identity(named: "me", keyPIN: pin)) == own)
            #expect(try await keychain.deviceKey(named: "key", keyPIN: pin).publicKey == key.publicKey)
            #expect(try await keychain.certificate(named: "certificate") == own)
            let leftOut: [KeychainItem] = try await keychain.exportItems(passphrase: SecretBytes("x")).leftOut
            #expect(leftOut.map(\.name) == (key.storage == .software ? [] : ["key", "me"]))
        }

        private func certificateSeen(of identity: ClientIdentity) async throws -> X509Certificate? {
            let server = try TestServer(
                identity: authority.issue(for: "127.0.0.1"), clientCertificates: .require([authority.certificate])
            ) { _ in .ok }
            var configuration = ClientConfiguration()
            (configuration.roots, configuration.proxy) = (TrustRoots([authority.certificate]), .direct)
            let policy = try TransportPolicy().adding(clientIdentities: [
                "127.0.0.1": DomainIdentity(identity)
            ])
            let client = try PinnedClient(policy: policy, configuration: configuration)
            #expect(try await client.get(server.url(host: "127.0.0.1")).status == 200)
            return server.clientCertificatesSeen.first
        }
    }
#endif
