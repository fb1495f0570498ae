# Create the app at https://api.slack.com/apps with "From a manifest", then install it.
# SLACK_BOT_TOKEN is under "OAuth & Permissions". For SLACK_APP_TOKEN, generate an app-level
# token with the scope connections:write under "Basic Information".
#
# For HTTP mode, set socket_mode_enabled to false and give https://<your host>/slack/events as
# the command's `url` and as `request_url` under both interactivity and event_subscriptions.
display_information:
  name: Unstick
  description: Finds what is stuck in Kubernetes, says why, and fixes it on approval
  background_color: '#1d3557'
features:
  bot_user:
    display_name: Unstick
    always_online: false
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: false
  slash_commands:
    - command: /unstick
      description: See what is stuck in Kubernetes, and why
      usage_hint: '[why <object> | check | help]'
      should_escape: false
oauth_config:
  scopes:
    bot:
      - chat:write # post and edit cards
      - commands # /unstick
      - users:read # tell members from guests and people from other workspaces
      - usergroups:read # see who is in an approver group
      - channels:read # check that the bot is in its channel
      - groups:read # the same, for a private channel
      - channels:history # find a card whose post got no reply, so as not to post it twice
      - groups:history # the same, for a private channel
settings:
  socket_mode_enabled: true
  interactivity:
    is_enabled: true
  event_subscriptions:
    bot_events:
      - app_home_opened
  org_deploy_enabled: false
  token_rotation_enabled: false
