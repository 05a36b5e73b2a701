# For "Create New App", "From a manifest". Put your controller's host in place of tidescale.example.com, twice.
display_information:
  name: tidescale
  description: Scale pools of servers, ask why they have their size, and approve changes
features:
  # Slack grants the scopes below only to an app that has a bot user.
  bot_user:
    display_name: tidescale
    always_online: false
  slash_commands:
    - command: /scale
      url: https://tidescale.example.com/chat/slack
      description: Scale a pool, or ask why it has its size
      usage_hint: web 5 for 2h | why web | status | help
      should_escape: false
oauth_config:
  scopes:
    bot:
      - commands
      - incoming-webhook
settings:
  # For the buttons.
  interactivity:
    is_enabled: true
    request_url: https://tidescale.example.com/chat/slack
