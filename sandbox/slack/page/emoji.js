/** The short codes that status messages tend to use. Any other stays as it was written. */
const EMOJI = new Map(
  `red_circle 🔴 large_orange_circle 🟠 large_yellow_circle 🟡 large_green_circle 🟢
  large_blue_circle 🔵 white_circle ⚪ black_circle ⚫ white_check_mark ✅ heavy_check_mark ✔️
  x ❌ warning ⚠️ rotating_light 🚨 no_entry ⛔ no_entry_sign 🚫 octagonal_sign 🛑 fire 🔥
  information_source ℹ️ question ❓ grey_question ❔ exclamation ❗ hourglass ⌛ eyes 👀 mag 🔍
  hourglass_flowing_sand ⏳ stopwatch ⏱️ alarm_clock ⏰ wrench 🔧 hammer_and_wrench 🛠️ gear ⚙️
  lock 🔒 unlock 🔓 shield 🛡️ bell 🔔 no_bell 🔕 mute 🔇 zzz 💤 snowflake ❄️ ice_cube 🧊 bulb 💡
  book 📖 books 📚 memo 📝 clipboard 📋 link 🔗 pushpin 📌 leftwards_arrow_with_hook ↩️
  arrows_counterclockwise 🔄 repeat 🔁 arrow_right ➡️ arrow_forward ▶️ tada 🎉 wave 👋 +1 👍`
    .match(/\S+ \S+/g)
    .map((pair) => pair.split(' ')),
);

export function withEmoji(text) {
  return text.replace(/:([\w+-]+):/g, (code, name) => EMOJI.get(name) ?? code);
}
