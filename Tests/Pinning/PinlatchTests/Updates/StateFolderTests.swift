import Foundation
import Pinlatch
import PinlatchTestSupport
import PinlatchTesting
import Testing

@Suite struct StateFolderTests {
    private let fleet: Fleet

    init() throws {
        fleet = try Fleet()
        fleet.serve(try fleet.update(serial: 2))
    }

    private func client(_ environment: [String: String], storesUpdates: Bool = true) throws -> PinnedClient {
        try fleet.client {
            $0.updates = UpdateSettings(storesUpdates: storesUpdates, interval: nil)
            $0.updates.environment = environment
        }
    }

    @Test(arguments: [
        (["STATE_DIRECTORY": "/a:/b", "XDG_STATE_HOME": "/x", "HOME": "/h"], "/a"),
        (["STATE_DIRECTORY": "", "XDG_STATE_HOME": "/x", "HOME": "/h"], "/x"),
        (["XDG_STATE_HOME": "relative", "HOME": "/h"], "/h/.local/state"), (["HOME": ""], nil), ([:], nil),
    ])
    func theEnvironmentNamesTheDefault(environment: [String: String], path: String?) {
        var settings = UpdateSettings()
        settings.environment = environment
        #expect(settings.folder?.path == path)
        settings.stateFolder = URL(filePath: "/own")
        #expect(settings.folder?.path == "/own")
    }

    @Test(arguments: [true, false])
    func anUpdateOutlivesARestartUnlessTheAppOptsOut(storesUpdates: Bool) async throws {
        let home = ["HOME": fleet.scratch.url.path]
        try await client(home, storesUpdates: storesUpdates).refreshPolicy()
        #expect(try client(home).policy.serial == (storesUpdates ? 2 : 1))
        #expect(!fleet.updateEvents.contains(.updateNotStored))
        let made = try FileManager.default.attributesOfItem(atPath: fleet.scratch.url.path + "/.local/state")
        #expect(made[.posixPermissions] as? Int == 0o700)
    }

    @Test(arguments: [[:], ["HOME": "/dev/null"], ["XDG_STATE_HOME": "/proc/self/none"]])
    func withNoUsableFolderTheClientStartsAndSaysSo(environment: [String: String]) async throws {
        let client = try client(environment)
        #expect(fleet.updateEvents == [.updateNotStored])
        #expect(fleet.stage.events.first?.message.contains("a restart will undo them") == true)
        #expect(try await client.refreshPolicy().serial == 2)
    }

    @Test func aStateFolderThatIsALoopOfLinksIsNoFolder() throws {
        let loop = fleet.scratch.url.path + "/loop"
        try #require(symlink("loop", loop) == 0)
        #expect(try client(["XDG_STATE_HOME": loop]).policy.serial == 1 && fleet.updateEvents == [.updateNotStored])
    }

    @Test(arguments: ["folder", "loop", "dangling link"])
    func aStoredUpdateThatCannotBeReadIsAnError(obstacle: String) async throws {
        let running = try fleet.client()
        let bundled = running.policy
        try await running.refreshPolicy()
        let file = try fleet.storedFile
        try FileManager.default.removeItem(at: file)
        let status =
            obstacle == "folder" ? mkdir(file.path, 0o700) : symlink(obstacle == "loop" ? "update" : "none", file.path)
        try #require(status == 0)

        let error = try #require(throws: UpdateRejection.self) { try fleet.client() }
        #expect(error.code == .unreadable && error.description.contains(file.path))
        #expect(#expect(throws: UpdateRejection.self) { try running.replacePolicy(bundled) }?.code == .unreadable)
        #expect(running.policy.serial == 2)

        // A running client still takes updates, but replaces nothing that it could not read.
        fleet.serve(try fleet.update(serial: 3))
        #expect(try await running.refreshPolicy().serial == 3)
        #expect(fleet.updateEvents.suffix(3) == [.updateRejected, .updateTaken, .updateNotStored])
        try FileManager.default.removeItem(at: file)
        #expect(try fleet.client().policy.serial == 1)
    }

    @Test func clientsThatShareAFolderShareAnUpdateAtOnce() async throws {
        let (first, second, apart) = (try fleet.client(), try fleet.client(), try fleet.client(isStoring: false))
        try await first.refreshPolicy()
        #expect(second.policy.serial == 2 && apart.policy.serial == 1 && fleet.checks.count == 1)
        try await second.expectReaches(fleet.server)
    }

    @Test func clientsThatRaceAllEndOnTheHighestSerial() async throws {
        let clients = try (1...4).map { _ in try fleet.client() }
        let bundled = clients[0].policy
        for serial in 2...8 {
            fleet.serve(try fleet.update(serial: serial))
            try await withThrowingTaskGroup(of: Void.self) { group in
                for client in clients {
                    group.addTask { try await client.refreshPolicy() }
                    group.addTask { try client.replacePolicy(bundled) }
                }
                try await group.waitForAll()
            }
            #expect(try (clients + [fleet.client()]).allSatisfy { $0.policy.serial == serial })
        }
    }
}
