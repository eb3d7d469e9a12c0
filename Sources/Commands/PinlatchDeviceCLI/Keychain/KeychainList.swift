import Foundation
import PinlatchCommandLine
import PinlatchKeychain
import PinlatchSupport

/// `pinlatch-device keychain list`.
enum KeychainList {
    static let command: Command = .init(
        "list", summary: "Print the names of the items that match",
        options: KeychainOptions.opening + [kind, KeychainOptions.attribute, .json],
        example: "pinlatch-device keychain list --store app.db --passphrase-file passphrase --attribute service=api",
        action: run)

    private static let kind: Option = .init("--kind", value: "KIND", help: "Only items of this kind")

    private static func run(_ arguments: Arguments, _ console: Console) async throws -> ExitStatus {
        let query = try KeychainQuery(
            kind: arguments.value(kind) { try KeychainOptions.choice($0, among: KeychainItem.Kind.all) },
            attributes: KeychainOptions.attributes(arguments))
        let items: [KeychainItem] = try await KeychainOptions.keychain(arguments).items(matching: query)
        if arguments.has(.json) {
            console.output.line(try JSON.object(["items": .array(items.map(json))]).text())
        } else {
            for item in items { console.output.line(item.name.printable) }
        }
        return .success
    }

    private static func json(_ item: KeychainItem) -> JSON {
        .object([
            "name": .string(item.name), "kind": .string(item.kind.description),
            "attributes": .object(item.attributes.mapValues { .string($0) }),
            "protection": .string(item.protection.description), "hasAccessControl": .boolean(item.hasAccessControl),
            "isDeviceOnly": .boolean(item.isDeviceOnly), "created": .string(item.created.timestamp),
            "modified": .string(item.modified.timestamp),
        ])
    }
}
