// Package runtime is the one place that knows everything: it builds the
// adapters that the config names, and plugs them into the supervision tree.
package runtime

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"triggerfish/actors/channel"
	"triggerfish/actors/gate"
	"triggerfish/actors/session"
	"triggerfish/actors/supervise"
	"triggerfish/actors/team"
	"triggerfish/actors/trigger"
	"triggerfish/adapters/audit"
	"triggerfish/adapters/document"
	"triggerfish/adapters/gateway"
	"triggerfish/adapters/ledger"
	"triggerfish/adapters/logging"
	"triggerfish/adapters/metrics"
	"triggerfish/adapters/secrets"
	"triggerfish/adapters/store"
	"triggerfish/adapters/tool/files"
	"triggerfish/adapters/tool/mcp"
	"triggerfish/adapters/tool/memory"
	"triggerfish/adapters/tool/skills"
	"triggerfish/adapters/webhook"
	"triggerfish/config"
	"triggerfish/messages"
)

// grace is how long running turns have to finish at shutdown. Those that need
// longer resume at the next start.
const grace = 3 * time.Second

type daemon struct {
	dir       config.Dir
	started   time.Time
	listening config.Listener
	log       *logging.Log
	store     *store.Store
	memories  *memory.Memories
	skills    *skills.Library
	ledger    *ledger.Ledger
	audit     *audit.Log
	gateway   *gateway.Server
	tree      *supervise.Tree
	sessions  *session.Directory
	teams     *team.Teams
	triggers  *trigger.Triggers
	channels  *channel.Hub
	mcp       *mcp.Hub
	health    healthBoard
	idle      trimmer
	shelf     document.Shelf
	shutdown  context.CancelFunc

	world     atomic.Pointer[session.World]
	loaded    atomic.Pointer[fileStamp] // the config file as it was last read
	reloading sync.Mutex
}

// Run runs the daemon until ctx ends or a client asks it to stop. It reloads
// the config when it is saved or at a signal on reload, and copies its log to console.
func Run(ctx context.Context, dir config.Dir, reload <-chan os.Signal, console io.Writer) (err error) {
	if err := undoRestore(dir); err != nil {
		return err
	}
	stamp := stampOf(dir.File())
	cfg, err := config.Load(dir, secrets.Open(dir))
	if err != nil {
		return err
	}
	lock, err := claim(dir)
	if err != nil {
		return err
	}
	defer lock.Close()

	d := &daemon{dir: dir, started: time.Now(), listening: cfg.Gateway, log: logging.Open(dir, console), idle: newTrimmer()}
	defer d.log.Close()
	d.loaded.Store(&stamp)
	log.SetOutput(io.Discard) // libraries write to it, and might quote a prompt
	ctx, d.shutdown = context.WithCancel(ctx)
	defer d.shutdown()
	if d.store, err = store.Open(dir.Store()); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.store.Close()) }()
	if err := files.Relocate(ctx, d.store, dir); err != nil {
		return err
	}
	d.memories = memory.New(d.store)
	d.skills = skills.New(dir)
	d.tree = supervise.NewTree(d.log.Logger())
	d.ledger = ledger.New(d.store, d.tree.Publish)
	if d.audit, err = audit.Open(d.store, dir.AuditKey(), d.tree.Publish); err != nil {
		return err
	}
	defer d.audit.Close()
	if d.gateway, err = gateway.Listen(dir, cfg.Gateway, d.log.Logger()); err != nil {
		return err
	}
	defer d.stop()
	if err := d.start(cfg); err != nil {
		return err
	}
	var chores sync.WaitGroup
	chores.Go(func() { keepTidy(ctx, d.tidy, d.tree.Publish) })
	chores.Go(func() { d.idle.run(ctx, freeMemory) })
	d.followConfig(ctx, reload)
	chores.Wait()
	return nil
}

// claim makes this the only daemon of a data directory.
func claim(dir config.Dir) (io.Closer, error) {
	made := os.MkdirAll(dir.Join("data"), 0o700)
	lock := flock.New(dir.Join("data", "daemon.lock"))
	locked, err := lock.TryLock()
	switch err := cmp.Or(made, err); {
	case err != nil:
		return nil, fmt.Errorf("%w. The data directory must be writable by this user: mend that, or set TRIGGERFISH_DATA_DIR", err)
	case !locked:
		return nil, fmt.Errorf("another triggerfishd is already running on %s. Stop it with `tfctl stop`, or give this one its own TRIGGERFISH_DATA_DIR", dir)
	}
	return lock, nil
}

// start builds the tree:
//
//	root
//	├── channel/<name>    one connection: takes messages in, works off its outbox
//	├── team/<id>         a team's clocks, restart budgets and news
//	├── trigger/<name>    the wake-up, a cron job or a webhook source
//	└── sessions          the inbox; starts, restarts and retires
//	    └── session/<id>  one conversation, sub-agent, team member or run
func (d *daemon) start(cfg *config.Config) error {
	d.sessions = session.NewDirectory(d.tree, d.store, d.world.Load)
	d.teams = team.New(d.tree, d.store, d.sessions, d.config)
	d.triggers = trigger.New(d.tree, d.store, d.sessions, d.config, func() (string, error) { return d.shelf.Read(d.dir.Join("TRIGGER.md")) })
	d.mcp = mcp.NewHub(d.tree.Publish, d.log.Redact)
	d.channels = channel.NewHub(d.tree, d.store, d.sessions, d.config, connect)
	measured := metrics.New(d.readings())
	d.tree.Subscribe(func(event messages.Event) {
		d.idle.observe(event)
		d.audit.Observe(event)
		d.show(event)
		d.gateway.ObserveActivity(event)
		d.channels.Observe(event)
		d.sessions.Observe(event)
		d.teams.Observe(event)
		d.triggers.Observe(event)
		measured.Observe(event)
		d.health.observe(event)
		logEvent(d.log.Logger(), event)
	})
	if err := d.apply(cfg); err != nil {
		return err
	}
	d.mcp.Run(cfg.MCP) // first, so that a resumed turn waits for its tools
	d.sessions.Start()
	if err := cmp.Or(d.teams.Start(), d.triggers.Start()); err != nil {
		return err
	}
	d.channels.Run(cfg.Channels)
	d.handleCalls()
	d.gateway.Serve(d.sessions, measured.Handler(), measured.CountWebhooks(webhook.Handler(d.config, d.triggers.Deliver, d.log.Logger())))
	d.serveTidepool(cfg)
	d.log.Logger().Info("started", "version", messages.Version, "gateway", d.gateway.Addr(), "model", cfg.Models.Primary.String())
	return nil
}

// show passes an event to the terminal's clients. What was posted there from
// elsewhere passes the gate as it leaves the outbox, as on any channel.
func (d *daemon) show(event messages.Event) {
	if posted, ok := event.(messages.Posted); ok {
		if posted.ShownIn() != messages.Terminal {
			return
		}
		cleared, _ := gate.Send(d.config(), posted.Outgoing, d.tree.Publish)
		event = messages.Posted{Outgoing: cleared}
	}
	d.gateway.Observe(event)
}

func (d *daemon) stop() {
	if d.world.Load() != nil { // else it never started
		d.reloading.Lock() // for good
		d.triggers.Stop()
		d.teams.Stop()
		within(grace, d.sessions.Stop)
		d.channels.Run(nil)
		within(grace, d.mcp.Stop)
	}
	within(time.Second, func(ctx context.Context) { _ = d.gateway.Close(ctx) })
	d.log.Logger().Info("stopped")
}

func within(limit time.Duration, do func(context.Context)) {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	do(ctx)
}
