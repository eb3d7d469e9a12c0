import Foundation
import Pinlatch
import PinlatchCommandLine

extension Option {
    /// The options of every command that talks to a server under a policy.
    package static let ofAClient: [Option] = [.policy, .roots, .at, .resolve, .proxy, .state, .noUpdates]

    package static let state: Option = .init(
        "--state", value: "DIR", help: "Keep signed updates here, in place of the default state folder")
    package static let noUpdates: Option = .init(
        "--no-updates", help: "Obey the policy as it is given, and neither fetch nor read a signed update")
}

extension Arguments {
    package func updateSettings() throws -> UpdateSettings {
        let folder: URL? = try value(.state) { try .file($0) }
        guard !has(.noUpdates) || folder == nil else {
            throw CommandFailure("give \(Option.state) or \(Option.noUpdates), not both")
        }
        return UpdateSettings(
            stateFolder: folder, storesUpdates: !has(.noUpdates), interval: nil, refreshesAfterRefusal: false)
    }

    /// A client that has looked for an update. One for a command that `isLongLived` goes on looking, as an app's does.
    package func client(
        reportingOn console: Console, isLongLived: Bool = false, middleware: [any PinnedMiddleware] = []
    ) async throws -> PinnedClient {
        let policy: TransportPolicy = try policy(warningOn: console)
        let limits: TimeLimits? = try timeLimits()
        var configuration: ClientConfiguration = try clientConfiguration(reportingOn: console)
        configuration.middleware = middleware
        configuration.updates = try updateSettings()
        if isLongLived, !has(.noUpdates) {
            configuration.updates = UpdateSettings(stateFolder: configuration.updates.stateFolder)
        }
        // A server of updates that is down must not hold up every command for long.
        configuration.updates.timeLimits = TimeLimits(
            connect: .seconds(5), idle: .seconds(5), total: limits?.total ?? .seconds(300))
        let client = try PinnedClient(policy: policy, configuration: configuration)
        if has(.state), policy.updates == nil {
            console.note("warning: \(Option.state) has no effect, since the policy has no Updates key")
        } else if !has(.noUpdates), policy.updates != nil {
            // A failure changes nothing, and its event has been printed.
            _ = try? await client.refreshPolicy()
        }
        return client
    }
}
