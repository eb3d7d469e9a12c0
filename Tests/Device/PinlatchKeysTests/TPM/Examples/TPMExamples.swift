#if TPM
    import Foundation
    import PinlatchKeys
    import PinlatchTestSupport
    import Testing

    /// docs/device-keys.md.
    @Suite(.enabled(if: TPMStage.isUsable && Program.nginx.isUsable)) struct TPMExamples {
        func provisioned(ownerFile: URL, endorsementFile: URL) throws -> TPMDevice {
            let tpm = try TPMDevice(
                ownerPassword: SecretBytes(passphraseFile: ownerFile),
                endorsementPassword: SecretBytes(passphraseFile: endorsementFile))
            return tpm
        }

        @Test func aKeyIsMadeLoadedAndShownToAServer() async throws {
            let site = try await TPMMutualTLSTests.Site(.tls13)
            let tcti: String = site.stage.device.tcti
            let pinFile: URL = try site.stage.folder.write("pin", "1234\n")
            let keyFile: URL = site.stage.folder.url.appending(path: "device.key")
            let policyURL: URL = Locations.package.appending(path: "Policies/strict.plist")

            let tpm = TPMDevice(tcti: tcti)
            let pin = try SecretBytes(passphraseFile: pinFile)
            try await DeviceKey.generate(in: .tpm(tpm), pin: pin).write(to: keyFile)

            let key = try await DeviceKey(contentsOf: keyFile, in: .tpm(tpm), pin: pin)

            let status = try await tpm.status()
            let triesLeft = status.maximumTries - status.failedTries

            let certificate: X509Certificate = try site.authority.certificate(for: key)
            let identity = try ClientIdentity(certificates: [certificate], key: key)
            let policy = try TransportPolicy(contentsOf: policyURL)
                .adding(clientIdentities: ["api.example.com": DomainIdentity(identity)])

            #expect(triesLeft == 3)
            #expect(try policy.rules(for: HostName("api.example.com")).clientIdentity == identity)
            withExtendedLifetime(site) {}
        }
    }
#endif
