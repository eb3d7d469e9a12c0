// The programs of docs/hpke.md.

import Foundation
import PinlatchKeys

func program1(publicPEM: String, order: Data, deviceKey: DeviceKey) async throws {
    let info = Data("orders 1".utf8)
    let recipientKey = try HPKE.PublicKey(pemRepresentation: publicPEM)
    let sealed = try await HPKE.seal(order, to: recipientKey, info: info)

    // On the device:
    let opened = try await HPKE.open(sealed, with: HPKE.PrivateKey(deviceKey), info: info)

    var sender = try await HPKE.Sender(recipientKey: recipientKey, info: info)
    let first = try sender.seal(order)
    let replyKey = try sender.exportSecret(context: Data("reply".utf8), count: 32)

    // On the device:
    var recipient = try await HPKE.Recipient(
        privateKey: HPKE.PrivateKey(deviceKey), info: info, encapsulatedKey: sender.encapsulatedKey)
    let message = try recipient.open(first)
    let sameKey = try recipient.exportSecret(context: Data("reply".utf8), count: 32)
}
