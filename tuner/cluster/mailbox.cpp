#include "tuner/cluster/mailbox.hpp"

#include <nlohmann/json.hpp>

#include "tuner/cluster/poll_backoff.hpp"

namespace warptune {

void Mailbox::send(int receiver, const Json& message) {
  std::string bytes;
  Json::to_cbor(message, bytes);
  messenger_.send(receiver, topic_, std::move(bytes));
}

std::optional<int> Mailbox::poll(Json& message) {
  const auto packet = messenger_.poll(topic_);
  if (!packet) return std::nullopt;
  message = Json::from_cbor(packet->bytes);
  return packet->sender;
}

int Mailbox::wait(Json& message) {
  for (const PollBackoff backoff;; backoff.sleep()) {
    if (const auto sender = poll(message)) return *sender;
  }
}

}  // namespace warptune
