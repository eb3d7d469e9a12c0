#if TPM
    import PinlatchTestOpenSSL
    import Foundation
    import PinlatchKeys
    import PinlatchDeviceOpenSSL
    import PinlatchTPM
    import PinlatchTestSupport
    import PinlatchTesting
    import Testing

    @Suite(.enabled(if: TPMStage.isUsable && Program.nginx.isUsable)) struct TPMMutualTLSTests {
        /// nginx, which wants a client's certificate, and a TPM key that has one.
        struct Site: Sendable {
            let stage: TPMStage
            let authority: TestAuthority
            let nginx: Nginx
            let key: DeviceKey
            let certificate: X509Certificate

            init(_ version: TLSProtocolVersion, pin: String? = nil, configuration: String = "") async throws {
                stage = try await TPMStage()
                authority = try TestAuthority()
                key = try await stage.generate(pin: pin)
                certificate = try authority.certificate(for: key)
                let roots: URL = try stage.folder.write("clients.pem", authority.certificate.pem)
                nginx = try await Nginx(
                    identity: authority.issue(for: "127.0.0.1"), versions: [version],
                    configuration: """
                        ssl_client_certificate "\(roots.path)";
                        ssl_verify_client on;
                        location / { return 200 "$ssl_protocol $ssl_client_s_dn"; }
                        \(configuration)
                        """)
            }

            func client(showsIdentity: Bool = true) throws -> PinnedClient {
                var configuration = ClientConfiguration()
                configuration.roots = TrustRoots([authority.certificate])
                configuration.proxy = .direct
                let identity = try ClientIdentity(certificates: [certificate], key: key)
                let policy = try TransportPolicy()
                    .adding(clientIdentities: ["127.0.0.1": DomainIdentity(identity)])
                return try PinnedClient(
                    policy: showsIdentity ? policy : TransportPolicy(), configuration: configuration)
            }

            func page(by client: PinnedClient) async throws -> String {
                String(decoding: try await client.get(nginx.url()).body, as: UTF8.self)
            }
        }

        @Test(arguments: [TLSProtocolVersion.tls12, .tls13], [nil, "1234"])
        func nginxKnowsTheDeviceByItsTPMKey(version: TLSProtocolVersion, pin: String?) async throws {
            // TLS 1.2 lets a server ask a P-256 key to sign a longer hash.
            let hashes: String = version == .tls12 && pin != nil ? "ECDSA+SHA512" : "ECDSA+SHA256"
            let site = try await Site(
                version, pin: pin, configuration: "ssl_conf_command ClientSignatureAlgorithms \(hashes);")
            let client: PinnedClient = try site.client()
            for _ in 1...2 { #expect(try await site.page(by: client) == "TLSv\(version) CN=device") }
            #expect(site.stage.tap.count(of: .sign) == 1)
            #expect(try await site.page(by: site.client(showsIdentity: false)).contains("No required SSL certificate"))

            try await site.stage.tpm.stop()
            let error: (any Error)? = await #expect(throws: (any Error).self) { try await site.page(by: site.client()) }
            #expect(String(describing: error).contains("no TPM answers"))
        }

        @Test func otherTransfersWaitOnlyForTheirClientsOwnSignature() async throws {
            let site = try await Site(.tls13)
            let plain = try TestServer(identity: site.authority.issue(for: "127.0.0.1")) { _ in .ok }
            let url: URL = try plain.url(host: "127.0.0.1")
            let (client, neighbour): (PinnedClient, PinnedClient) = (try site.client(), try site.client())
            var delayed: Task<Int, any Error>?
            try await site.stage.tap.holdingSignature {
                _ = try await site.page(by: client)
            } meanwhile: {
                delayed = Task { try await client.get(url).status }
                let status: Int = try await neighbour.get(url).status
                #expect(status == 200)
            }
            #expect(try await delayed?.value == 200)
            // The handshake cost one signature, and no new primary.
            #expect(site.stage.tap.count(of: .sign) == 1 && site.stage.tap.count(of: .createPrimary) == 1)

            // The app's own use of the key holds up no transfer.
            try await site.stage.tap.holdingSignature {
                try await TPMStage.expectSigns(site.key)
            } meanwhile: {
                let page: String = try await site.page(by: client)
                #expect(page == "TLSv1.3 CN=device")
            }
            withExtendedLifetime(plain) {}
        }

        @Test(arguments: [TimeLimits(connect: .seconds(2)), TimeLimits(connect: .seconds(100), total: .seconds(2))])
        func aRequestsLimitCoversASilentTPM(limits: TimeLimits) async throws {
            let site = try await Site(.tls13)
            let client = try site.client()
            var request = PinnedRequest(try site.nginx.url())
            request.timeouts = limits
            site.stage.tpm.signal(SIGSTOP)
            let start = ContinuousClock.now
            let error = await #expect(throws: NetworkError.self) { try await client.send(request) }
            #expect(error?.code == .timedOut || error?.reason.contains("did not answer in time") == true)
            // The engine is free again, well before the TPM's own limit.
            await withTaskExecutorPreference(client.taskExecutor) { await Task.yield() }
            #expect(start.duration(to: .now) < .seconds(25))
            site.stage.tpm.signal(SIGCONT)
            #expect(try await site.page(by: client) == "TLSv1.3 CN=device")
        }

        @Test func aHandshakeGoesAheadOfOtherKeysCalls() async throws {
            let site = try await Site(.tls13)
            let channel: TPMChannel = try #require(TPMChannel.named(site.stage.device.tcti))
            var others: [DeviceKey] = []
            for _ in 1...3 { others.append(try await site.stage.generate()) }
            var calls: [Task<Void, any Error>] = []
            let deadline: ContinuousClock.Instant = .now + .seconds(25)
            try await site.stage.tap.holdingSignature {
                try await TPMStage.expectSigns(site.key)
            } meanwhile: {
                for key in others { calls.append(Task { _ = try await key.sharedSecret(with: key.publicKey) }) }
                while channel.waiting < 3, ContinuousClock.now < deadline { await Task.yield() }
                calls.append(Task { _ = try await site.page(by: site.client()) })
                while channel.waiting < 4, ContinuousClock.now < deadline { await Task.yield() }
                #expect(channel.waiting == 4)
            }
            for call in calls { try await call.value }
            let order: [TPMTap.Command] = site.stage.tap.exchanges.filter(\.succeeded).compactMap(\.command)
                .filter { $0 == .sign || $0 == .agree }
            #expect(order == [.sign, .sign, .agree, .agree, .agree])
        }
    }

    extension TestAuthority {
        func certificate(for device: DeviceKey) throws -> X509Certificate {
            let issuer = try ParsedCertificate(der: certificate.der)
            let draft = try CertificateDraft(key: device.publicKey.key, issuer: issuer)
            try draft.setValidity(from: Date() - 3600, to: Date() + 3600)
            try draft.addToSubject("CN", "device")
            try draft.setSerialNumber(Data([1]))
            return try X509Certificate(
                der: draft.signed(by: key.material, digest: "SHA256", usesPSS: false))
        }
    }
#endif
